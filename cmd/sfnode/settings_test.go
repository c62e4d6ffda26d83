package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"
)

// The variables of the test scripts would pass for typos.
func TestMain(m *testing.M) {
	for _, name := range unknownVariables(rootCommand()) {
		_ = os.Unsetenv(name)
	}
	os.Exit(m.Run())
}

func written(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "settings")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// settle returns the flags that serve would run with.
func settle(t *testing.T, args ...string) (*pflag.FlagSet, error) {
	t.Helper()
	command, _, err := rootCommand().Find([]string{"serve"})
	require.NoError(t, err)
	require.NoError(t, command.ParseFlags(args))
	return command.Flags(), applySettings(command)
}

func TestFlagsWinOverVariablesOverTheFileOverLeaf(t *testing.T) {
	t.Setenv("SFNODE_NAME", "variable")
	t.Setenv("SFNODE_CLUSTER", "variable")
	t.Setenv("SFNODE_CONFIG", written(t, "\ufeffname: file\r\ncluster: file\r\nzk: [a, 'b:2182']\r\nworker-id: 01:02 # pinned\r\ntoken: no\r\n---\r\n"))
	flags, err := settle(t, "--name", "flag", "--leaf-config", written(t, "leaf.snowflake.zk.address=leaf\nleaf.jdbc.url=jdbc:mysql://db/leaf\nleaf.jdbc.username=u\nleaf.jdbc.password=p"))
	require.NoError(t, err)
	for name, want := range map[string]string{
		"name": "flag", "cluster": "variable", "zk": "[a,b:2182]", "worker-id": "01:02", "token": "no",
		"segment-store": "[mysql://u:p@db/leaf]", "no-snowflake": "false", "leaf-keys": "true",
	} {
		require.Equal(t, want, valueOf(flags, name), name)
	}
}

func TestAVariableHoldsSeveralSegmentStores(t *testing.T) {
	t.Setenv("SFNODE_SEGMENT_STORE", "etcd://a,b  redis://c\r")
	flags, err := settle(t)
	require.NoError(t, err)
	urls, err := flags.GetStringArray("segment-store")
	require.NoError(t, err)
	require.Equal(t, []string{"etcd://a,b", "redis://c"}, urls)
}

func TestTheImagesSettingsAreOnlyDefaults(t *testing.T) {
	t.Setenv(imageVariable, "true")
	state := t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	flags, err := settle(t)
	require.NoError(t, err)
	require.Equal(t, filepath.Join(state, "sfnode"), valueOf(flags, "data-dir"))

	t.Setenv("XDG_STATE_HOME", "")
	for file, want := range map[string]string{"name: a": ":8080 /data", "listen: 127.0.0.1:80\ndata-dir: /ids": "127.0.0.1:80 /ids"} {
		flags, err := settle(t, "--config", written(t, file))
		require.NoError(t, err)
		require.Equal(t, want, valueOf(flags, "listen")+" "+valueOf(flags, "data-dir"))
	}
}

func TestWithNoStoreAnUnknownVariableIsAnError(t *testing.T) {
	for variable, unknown := range map[string]bool{
		"SFNODE_ZOOKEEPER=zk:2181": true, "SFNODE_ZK_PORT=2181": true, "SFNODE_SERVICE_URL=x": true,
		"SFNODE_PORT=tcp://192.0.2.1:8080": false, "SFNODE_PORT_8080_TCP_ADDR=192.0.2.1": false,
		"SFNODE_SERVICE_HOST=192.0.2.1": false, "SFNODE_PODS_SERVICE_PORT_HTTP=8080": false,
	} {
		t.Run(variable, func(t *testing.T) {
			name, value, _ := strings.Cut(variable, "=")
			t.Setenv(name, value)
			_, err := settle(t)
			require.Equal(t, unknown, err != nil && strings.Contains(err.Error(), name), err)
			_, err = settle(t, "--zk", "zk")
			require.NoError(t, err)
		})
	}
}

func TestAnEmptySafeguardIsAnError(t *testing.T) {
	for _, flag := range []string{"zk", "store", "segment-store", "token", "token-file", "tls-cert", "worker-id", "config", "leaf-config", "audit-log"} {
		t.Run(flag, func(t *testing.T) {
			t.Setenv(variableOf(flag), " ")
			_, err := settle(t)
			require.ErrorContains(t, err, "--"+flag+" (or "+variableOf(flag)+") is empty")
		})
	}
}

func TestABadConfigFileNamesTheCauseAndNoSecret(t *testing.T) {
	for text, phrase := range map[string]string{
		"name: a\nlisen: :80":             `line 2: unknown key "lisen"`,
		"outage_budget: 1m":               "write it as outage-budget",
		"config: other.yaml":              "unknown key",
		"zk: a\nzk: b":                    "line 2: zk is already set on line 1",
		"zk:":                             "zk needs one plain value",
		"zk: []":                          "zk needs one plain value",
		"zk: ''":                          "is empty",
		"name: [a, b]":                    "name needs one plain value",
		"outage-budget: 10":               "line 1: invalid argument",
		"token=hunter2":                   "a space after the colon",
		"token:hunter2: x":                "unknown key",
		"token: *hunter2":                 "unknown anchor",
		"token: !hunter2 x":               "token needs one plain value",
		"name: a\n---\ntoken: hunter2":    "more than one",
		"```yaml\nname: a\n```":           "line 1 has a Markdown fence",
		"name: a\ntoken:\u00a0hunter2":    "line 2 has a no-break space",
		"token：hunter2\u00a0x: y":         "full-width colon",
		"# nothing but a comment":         "no setting",
		"name: a\n\ttoken: hunter2":       "line 2",
		strings.Repeat("#", 1<<20) + "\n": "larger than 1 MiB",
	} {
		_, err := settle(t, "--config", written(t, text))
		require.ErrorContains(t, err, phrase, "%.40q", text)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestNumbersWithLeadingZerosAreDecimal(t *testing.T) {
	var number decimal
	require.NoError(t, number.Set("000100"))
	require.EqualValues(t, 100, number)
}

func FuzzParseConfig(f *testing.F) {
	for _, seed := range []string{"zk: [a, b]\nname: x", "? [a]\n: b", "a: &x 1\nname: *x", "---\n---\n", "<<: {name: x}"} {
		f.Add([]byte(seed))
	}
	known := serveCommand().Flags()
	f.Fuzz(func(t *testing.T, text []byte) {
		settings, _ := parseConfig(text, known)
		for _, s := range settings {
			require.NotNil(t, known.Lookup(s.flag))
			require.NotEmpty(t, s.values)
		}
	})
}
