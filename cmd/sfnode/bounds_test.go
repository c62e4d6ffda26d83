package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func runBounds(args string) (string, error) {
	var out strings.Builder
	command := rootCommand()
	command.SetOut(&out)
	command.SetArgs(strings.Fields("bounds " + args))
	err := command.Execute()
	return out.String(), err
}

func TestBounds(t *testing.T) {
	id := func(utc string) int64 {
		at, err := time.Parse("2006-01-02 15:04", utc)
		require.NoError(t, err)
		return max(at.UnixMilli()-1288834974657, 0) << 22
	}
	for args, want := range map[string][2]string{
		"--from 2026-12-29 --to 2026-12-30 --zone Asia/Shanghai":             {"2026-12-28 16:00", "2026-12-29 16:00"},
		"--from 2026-12-29T08:30:00+08:00 --to 2026-12-29T01:00:00Z":         {"2026-12-29 00:30", "2026-12-29 01:00"},
		"--from 1999-01-01 --to 2011-01-01 --zone UTC":                       {"1999-01-01 00:00", "2011-01-01 00:00"},
		"--from 2018-11-04 --to 2018-11-05 --zone America/Sao_Paulo":         {"2018-11-04 03:00", "2018-11-05 02:00"},
		"--from 2026-03-29T02:30 --to 2026-10-25T02:30 --zone Europe/Berlin": {"2026-03-29 01:00", "2026-10-25 00:30"},
		"--from 2040-12-31 --to 2041-01-01 --zone Europe/Berlin":             {"2040-12-30 23:00", "2040-12-31 23:00"},
	} {
		out, err := runBounds(args)
		require.NoError(t, err, args)
		require.Equal(t, fmt.Sprintf("id >= %d AND id < %d\n", id(want[0]), id(want[1])), out, args)
	}
	out, err := runBounds("--from 2014-09-01 --to 2014-09-01T00:00:01 --zone UTC --layout sonyflake --json")
	require.NoError(t, err)
	require.JSONEq(t, `{"from":"0","to":"1677721600"}`, out)

	for args, want := range map[string]string{
		"--from 2026-12-29 --to 2026-12-30":                           "needs --zone",
		"--from 2026-12-29 --to 2026-12-30 --zone Shanghai":           `not "Shanghai"`,
		"--from 2026-12-29 --to 2026-12-29 --zone UTC":                "give the next day",
		"--from 2026-02-30 --to 2026-12-29 --zone UTC":                `--from: "2026-02-30" is no time`,
		"--from 2026-12-29 --zone UTC":                                `--to: "" is no time`,
		"--from 2026-12-29 --to 2100-01-01 --zone UTC":                "ends at 2080",
		"--from 2026-12-29 --to 2026-12-30 --zone UTC --layout seata": "highest bits",
	} {
		_, err := runBounds(args)
		require.ErrorContains(t, err, want, args)
	}
}
