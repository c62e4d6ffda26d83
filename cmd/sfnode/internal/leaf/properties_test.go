package leaf

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func parse(text string) (Config, error) {
	return Parse([]byte(text), func(name string) (string, bool) {
		value, isSet := map[string]string{"DB_HOST": "db", "DB_PASSWORD": "pw", "OFF": "false", "RAW": "${OFF}"}[name]
		return value, isSet
	})
}

func TestPropertiesAreReadAsJavaReadsThem(t *testing.T) {
	const text = "# a comment \\\n! another\n  leaf.name : caf\\u00e9\xe9\nleaf.segment.enable=TRUE \n" +
		"leaf.jdbc.url jdbc\\:mysql://db/leaf?\\\n     useSSL=false\nleaf.jdbc.username=first\nleaf.jdbc.username=leaf\n" +
		"leaf.jdbc.password=${p #\\\\=\\d \nleaf.snowflake.zk.address=zk1,zk2 \nleaf.snowflake.port=\\"
	want := Config{
		Name: "caféé", Snowflake: true, Segments: true, ZooKeeper: "zk1,zk2",
		jdbcURL: "jdbc:mysql://db/leaf?useSSL=false", user: "leaf", password: `${p #\=d `,
	}
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		got, err := parse(strings.ReplaceAll(text, "\n", ending))
		require.NoError(t, err)
		require.Equal(t, want, got, "%q", ending)
	}
	got, err := parse("leaf.snowflake.enable=false")
	require.NoError(t, err)
	require.Equal(t, Config{Name: "null", Segments: true}, got)
	_, err = got.StoreURL()
	require.ErrorContains(t, err, "leaf.jdbc.url is missing")
	_, err = parse("server.port=8080")
	require.ErrorContains(t, err, "no key")
}

func TestEverySpellingGivesTheSameSettings(t *testing.T) {
	want := Config{Name: "ids", Snowflake: true, Segments: true, ZooKeeper: "zk:2181", jdbcURL: "jdbc:mysql://db/ids", user: "app", password: "pw"}
	for _, keys := range [][]string{
		{"leaf.snowflake.zk.address", "leaf.jdbc.url", "leaf.jdbc.username", "leaf.jdbc.password"},
		{"leaf.snowflake.address", "leaf.segment.url", "leaf.segment.username", "leaf.segment.password"},
	} {
		for name, values := range map[string][]string{
			"plain":         {"zk:2181", "jdbc:mysql://db/ids", "app", "pw", "true"},
			"double quotes": {`"zk:2181"`, `"jdbc:mysql://db/ids" `, `"app"`, `"pw"`, `"true"`},
			"single quotes": {`'zk:2181'`, `'jdbc:mysql://db/ids'`, `'app'`, `'pw'`, `'True'`},
			"variables":     {"${ZK:zk:2181}", "jdbc:mysql://${DB_HOST:other}/ids${NONE:}", "${A:${B:app}}", "${db.password}", "${ON:true}"},
			"other keys":    {"${ensemble}", "jdbc:mysql://${DB_HOST}/${leaf.name}", "app", "${DB_PASSWORD:${UNSET}}", "true"},
		} {
			text := "leaf.name=ids\nensemble=zk:${PORT:2181}\nleaf.snowflake.port=1\nleaf.segment.enable=" + values[4] + "\n"
			for i, key := range keys {
				text += key + "=" + values[i] + "\n"
			}
			got, err := parse(text)
			require.NoError(t, err)
			require.Equal(t, want, got, "%s, %s", name, keys[0])
		}
	}
}

func TestTheStarterTurnsOnOnlyWhatIsSetUp(t *testing.T) {
	for text, want := range map[string][2]bool{
		"leaf.snowflake.address=zk":                               {true, false},
		"leaf.segment.url=jdbc:mysql://db/ids":                    {false, true},
		"leaf.snowflake.address=zk\nleaf.snowflake.enable=${OFF}": {false, false},
	} {
		got, err := parse(text)
		require.NoError(t, err)
		require.Equal(t, want, [2]bool{got.Snowflake, got.Segments}, text)
	}
}

func TestAPasswordIsKeptAsLeafWouldSendIt(t *testing.T) {
	for written, want := range map[string]string{`"pw"`: `"pw"`, `pw\u0020`: "pw ", "a${b}c": "a${b}c", "$5{": "$5{", "${RAW}": "${OFF}"} {
		got, err := parse("leaf.jdbc.username=app\nleaf.jdbc.password=" + written)
		require.NoError(t, err)
		require.Equal(t, want, got.password)
	}
}

func TestWarningsNameTheKeyAndNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"leaf.jdbc.pasword=hunter2":                           `"leaf.jdbc.pasword" is not a key`,
		"leaf.jdbc.password=hunter2密码":                        "leaf.jdbc.password looks like UTF-8",
		"Leaf.Name=hunter2":                                   `"Leaf.Name" is not a key`,
		"leaf.jdbc.password：hunter2":                          `"leaf.jdbc.password…" is not a key`,
		"leaf.snowflake.enable=yes":                           "leaf.snowflake.enable is neither true nor false",
		"leaf.segment.enable=true # on":                       "leaf.segment.enable is neither true nor false",
		"leaf.segment.enable=":                                "leaf.segment.enable is neither true nor false",
		"leaf.jdbc.password=${hunter2}":                       "leaf.jdbc.password has a ${placeholder}",
		"leaf.jdbc.url=${a}\na=${a}${a}":                      "leaf.jdbc.url has a ${placeholder}",
		"leaf.jdbc.password=a\nleaf.segment.password=hunter2": "leaf.segment.password is ignored, as leaf.jdbc.password",
	} {
		got, err := parse("leaf.name=ids\nserver.port=1\n" + text)
		require.NoError(t, err)
		require.Len(t, got.Warnings, 1, text)
		require.Contains(t, got.Warnings[0], want)
		require.NotContains(t, got.Warnings[0], "hunter2")
	}
}

// FuzzProperties writes a password as java.util.Properties stores one, after any other text.
func FuzzProperties(f *testing.F) {
	f.Add("leaf.jdbc.url=jdbc:mysql://db/leaf", ` p:=#!\{x}é`)
	f.Add("a=\\u12\n\\", "密码")
	f.Add("leaf.name=${a:${leaf.name}}${", "x")
	f.Fuzz(func(t *testing.T, before, password string) {
		text := before + "\n\n\nleaf.jdbc.password="
		for _, letter := range password {
			if letter > 0xffff || letter == utf8.RuneError || strings.ContainsRune(`$"'`, letter) {
				return
			}
			text += fmt.Sprintf(`\u%04X`, letter)
		}
		if config, err := parse(text); err == nil && password != "" {
			require.Equal(t, password, config.password)
		}
	})
}
