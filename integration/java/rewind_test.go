package java

import (
	"context"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

func TestClientResumesARewoundCounterOnceItIsRaised(t *testing.T) {
	t.Parallel()
	java, jar := systemJava(t), built(t).jar(clientArtifact)
	ctx, cancel := context.WithTimeout(t.Context(), jvmPatience)
	defer cancel()
	zk := fixture.ZooKeeper(t, testbed.ZKConfig{})
	daemon := fixture.Daemon(t, fixture.Sfnode(t, "serve", "--zk", zk.Addr(), "--listen", "127.0.0.1:0", "--no-snowflake"))
	fixture.Output(t, fixture.Sfnode(t, "segment", "create", "orders", "--zk", zk.Addr()))
	backup, err := zk.Backup(ctx)
	require.NoError(t, err)

	taker := fixture.Process(t, java.command([]string{jar}, "testdata/Taker.java", daemon.URL))
	await := func(pattern string) {
		t.Helper()
		_, err := taker.WaitOutput(ctx, regexp.MustCompile(pattern))
		require.NoError(t, err)
	}
	await(`ID \d\d\n`)
	require.NoError(t, zk.Restore(ctx, backup))
	await(`REFUSED rewound\n`)
	fixture.Output(t, fixture.Sfnode(t, "segment", "raise", "orders", "--to", "900000000", "--zk", zk.Addr()))
	await(`REFUSED rewound\nID 9\d{8}\n`)

	seen := map[string]bool{}
	for _, id := range regexp.MustCompile(`ID \d+\n`).FindAllString(taker.Stdout(), -1) {
		require.False(t, seen[id], "%s came twice", id)
		seen[id] = true
	}
}
