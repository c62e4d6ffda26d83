package leaf

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/snowflake"
)

func TestPropertiesAreReadAsJavaReadsThem(t *testing.T) {
	const text = "# a comment \\\n! another\n  leaf.name : caf\\u00e9\xe9\nleaf.segment.enable=TRUE \n" +
		"leaf.jdbc.url jdbc\\:mysql://db/leaf?\\\n     useSSL=false\nleaf.jdbc.username=first\nleaf.jdbc.username=leaf\n" +
		"leaf.jdbc.password=${p} #\\\\=\\d \nleaf.snowflake.zk.address=zk1,zk2 \nleaf.snowflake.port=\\"
	want := Config{
		Name: "caféé", Snowflake: true, Segments: true, ZooKeeper: "zk1,zk2",
		jdbcURL: "jdbc:mysql://db/leaf?useSSL=false", user: "leaf", password: `${p} #\=d `,
	}
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		got, err := Parse([]byte(strings.ReplaceAll(text, "\n", ending)))
		require.NoError(t, err)
		require.Equal(t, want, got, "%q", ending)
	}
	got, err := Parse([]byte("leaf.snowflake.enable=yes"))
	require.NoError(t, err)
	require.Equal(t, Config{Name: "null", Segments: true}, got)
	_, err = got.StoreURL()
	require.ErrorContains(t, err, "leaf.jdbc.url is missing")
	_, err = Parse([]byte("server.port=8080"))
	require.ErrorContains(t, err, "no key")
}

func TestJDBC(t *testing.T) {
	for jdbcURL, want := range map[string]string{
		"jdbc:mysql://db:3307/leaf?useUnicode=true&serverTimezone=GMT%2B8&useSSL=false": "mysql://u:p%40%2F%23@db:3307/leaf",
		"jdbc:mysql://db/leaf?characterEncoding=utf8&amp;useSSL=true":                   "mysql://u:p%40%2F%23@db/leaf?tls=true",
		"JDBC:MariaDB://[::1]/leaf?sslMode=verify-full":                                 "mysql://u:p%40%2F%23@[::1]/leaf?tls=true",
		"jdbc:mysql:///leaf?sslMode=DISABLED&useSSL=true":                               "mysql://u:p%40%2F%23@localhost/leaf",
		"jdbc:postgresql://db/leaf?ssl&currentSchema=ids":                               "postgres://u:p%40%2F%23@db/leaf?search_path=ids&sslmode=verify-full",
	} {
		got, err := fromJDBC(jdbcURL, "u", "p@/#")
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	got, err := fromJDBC("jdbc:mysql://db/leaf?user=app&password=a%26b", "", "")
	require.NoError(t, err)
	require.Equal(t, "mysql://app:a&b@db/leaf", got)
	for _, refused := range []string{"jdbc:oracle:thin:u/hunter2@db", "jdbc:mysql://a,b/leaf?password=hunter2", "jdbc:mysql:replication://a/leaf", "jdbc:mysql://db"} {
		_, err := fromJDBC(refused, "u", "hunter2")
		require.Error(t, err, refused)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestASuggestionIsClearOfLeaf(t *testing.T) {
	for want, workers := range map[string]Workers{"512-1023": {0, 1, 2}, "1-1022": {0, 1023}, "201-599": {0, 200, 600, 800}, "712-1023": {0, 200, 400}} {
		suggested, found := workers.Suggest()
		require.True(t, found)
		require.Equal(t, want, suggested.String())
	}
	var workers Workers
	for worker := range maxWorker + 1 {
		workers = append(workers, worker)
		suggested, found := workers.Suggest()
		require.Equal(t, worker < maxWorker, found)
		require.Empty(t, workers.Within(suggested))
	}
}

func TestOnlyLeafsBitSplitIsSafeBesideIt(t *testing.T) {
	for _, preset := range snowflake.Presets() {
		layout, err := snowflake.ParseLayout(preset)
		require.NoError(t, err)
		require.Equal(t, slices.Contains([]string{"twitter", "cosid", "shardingsphere", "discord"}, preset), CheckLayout(layout) == nil, preset)
	}
}

// FuzzProperties writes a password as java.util.Properties stores one, after any other text.
func FuzzProperties(f *testing.F) {
	f.Add("leaf.jdbc.url=jdbc:mysql://db/leaf", ` p:=#!\${x}é`)
	f.Add("a=\\u12\n\\", "密码")
	f.Fuzz(func(t *testing.T, before, password string) {
		text := before + "\n\n\nleaf.jdbc.password="
		for _, letter := range password {
			if letter > 0xffff || letter == utf8.RuneError {
				return
			}
			text += fmt.Sprintf(`\u%04X`, letter)
		}
		if config, err := Parse([]byte(text)); err == nil {
			require.Equal(t, password, config.password)
		}
	})
}

func FuzzJDBC(f *testing.F) {
	f.Add("jdbc:mysql://db:3306/leaf?useSSL=true", "p@ss/w#rd")
	f.Add("jdbc:postgresql://db/le%zzaf?currentSchema=a b", "%")
	f.Fuzz(func(t *testing.T, jdbcURL, password string) {
		converted, err := fromJDBC(jdbcURL, "user", password)
		if err != nil || password == "" {
			return
		}
		credentials, _, _ := strings.Cut(converted, "@")
		sent, err := url.PathUnescape(credentials[strings.LastIndex(credentials, ":")+1:])
		require.NoError(t, err)
		require.Equal(t, password, sent)
	})
}
