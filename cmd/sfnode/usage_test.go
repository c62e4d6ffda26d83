package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnErrorOfUsageSaysWhatIsWanted(t *testing.T) {
	run := func(line string) error {
		root := rootCommand()
		root.SetArgs(strings.Fields(line))
		return root.ExecuteContext(t.Context())
	}
	for line, want := range map[string]string{
		"serve --outage-budget 10":  "such as 30s or 10m; see `sfnode serve --help`",
		"serve --max-connections x": `"x" for "--max-connections" flag: want a whole number`,
		"serve --no-create=yes":     "want true or false",
		"cluster stats":             "see `sfnode cluster --help`",
		"cluster forget":            "want one NAME, but got 0; the form is `sfnode cluster forget NAME`",
		"segment raise orders 5":    "want one NAME, but got 2; the form is `sfnode segment raise {NAME --to N | --all --by N}`",
	} {
		require.ErrorContains(t, run(line), want, line)
	}
	t.Setenv("SFNODE_IDLE_TIMEOUT", "1d")
	require.ErrorContains(t, run("serve"), `SFNODE_IDLE_TIMEOUT: invalid argument "1d" for "--idle-timeout" flag: want a number with a unit`)
}
