package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALongRaiseSaysSoAtOnceAndShowsItsProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		report := raiseProgress(&out)
		for second := range int64(12) {
			report(7_200_000 - 1000*second)
			time.Sleep(time.Second)
		}
		assert.Regexp(t, `^[^\n]*uses up 7200000 numbers[^\n]*\n0% done, about 1h59m59s left\n0% done, about 1h59m49s left\n$`, out.String())
	})
}

func TestAMarginThatMayUseUpANumberNeedsForce(t *testing.T) {
	directory := t.TempDir()
	segment := func(args string) (string, error) {
		var out strings.Builder
		command := rootCommand()
		command.SetOut(&out)
		command.SetArgs(append(strings.Fields("segment "+args), "--data-dir", directory))
		err := command.ExecuteContext(t.Context())
		return out.String(), err
	}
	for _, args := range []string{"create invoices", "raise --all --by 1000000", "create ord-{n}", "raise --all --by 999999"} {
		_, err := segment(args)
		require.NoError(t, err, args)
	}
	_, err := segment("raise --all --by 1000000")
	require.ErrorContains(t, err, `nothing was raised: "ord-{n}"`)
	_, err = segment("raise --all --by 1000000 --force")
	require.NoError(t, err)
	list, err := segment("list")
	require.NoError(t, err)
	assert.Regexp(t, `invoices +3000000 .*\nord-\{n\} +2000000 `, list)
}
