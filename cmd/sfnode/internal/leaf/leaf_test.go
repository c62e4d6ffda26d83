package leaf

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/neighbours"
	"github.com/sfnode/sfnode/snowflake"
)

func TestJDBC(t *testing.T) {
	for jdbcURL, want := range map[string]string{
		"jdbc:mysql://db:3307/leaf?useUnicode=true&serverTimezone=GMT%2B8&useSSL=false": "mysql://u:p%40%2F%23@db:3307/leaf",
		"jdbc:mysql://db/leaf?characterEncoding=utf8&amp;useSSL=true":                   "mysql://u:p%40%2F%23@db/leaf?tls=true",
		"JDBC:MariaDB://[::1]/leaf?sslMode=verify-full":                                 "mysql://u:p%40%2F%23@[::1]/leaf?tls=true",
		"jdbc:mariadb://db/leaf?sslMode=verify-ca&serverSslCert=/ca.pem":                "mysql://u:p%40%2F%23@db/leaf?tls=verify-ca&tls-ca=%2Fca.pem",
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

func tree(next int, registered ...int) neighbours.LeafTree {
	return neighbours.LeafTree{Path: fmt.Sprint("/", next), Next: next, Registered: append([]int{0}, registered...)}
}

func TestASuggestionIsAboveAllThatLeafHasHandedOut(t *testing.T) {
	for want, trees := range map[string]Trees{
		"512-1023": {tree(3, 1, 2)},
		"812-1023": {tree(3, 1, 2), tree(600)},
		"712-1023": {tree(2, 400)}, // a copied tree has a new counter
	} {
		suggested, found := trees.Suggest()
		require.True(t, found)
		require.Equal(t, want, suggested.String())
	}
	for next := 1; next < 1100; next++ {
		trees := Trees{tree(next)}
		suggested, found := trees.Suggest()
		require.Equal(t, next < neighbours.LastLeafWorker, found, next)
		if found {
			require.Greater(t, suggested.First, next)
			require.Equal(t, suggested.First-next, trees.Standing(suggested).Headroom)
		}
	}
}

func TestTheNearestTreeDecidesTheHeadroom(t *testing.T) {
	for _, test := range []struct {
		trees Trees
		want  Standing
	}{
		{nil, Standing{Headroom: 1024}},
		{Trees{tree(3), tree(90), tree(50)}, Standing{Headroom: 10, Tree: "/90", Next: 90}},
		{Trees{tree(100, 99)}, Standing{Tree: "/100", Next: 100}},
		{Trees{tree(199)}, Standing{Tree: "/199", Next: 199}},
		{Trees{tree(200)}, Standing{Tree: "/200", Next: 200}},
		{Trees{tree(3), tree(600, 1)}, Standing{Tree: "/600", Next: 600}},
		{Trees{tree(2, 400)}, Standing{Tree: "/2", Next: 2}},
		{Trees{tree(3), tree(500, 150)}, Standing{Tree: "/500", Next: 500, Shared: "[150] at /500"}},
	} {
		require.Equal(t, test.want, test.trees.Standing(cluster.Range{First: 100, Last: 199}))
	}
}

func TestOnlyLeafsBitSplitIsSafeBesideIt(t *testing.T) {
	for _, preset := range snowflake.Presets() {
		layout, err := snowflake.ParseLayout(preset)
		require.NoError(t, err)
		require.Equal(t, slices.Contains([]string{"twitter", "cosid", "shardingsphere", "discord"}, preset), CheckLayout(layout) == nil, preset)
	}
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
