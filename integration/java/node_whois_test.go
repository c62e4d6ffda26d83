//go:build unix

package java

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/snowflake"
)

// Each language lists the other's owners, and carries the other's history on.
func TestWhoisTracesJavaAndGoNodes(t *testing.T) {
	t.Parallel()
	javaNode := systemJava(t).standIn(nodeClassPath(t))
	server := fixture.ZooKeeper(t, testbed.ZKConfig{}).Addr()
	c := newMixedCluster(t, server, 1)
	var ids []snowflake.ID
	owners := []struct {
		name    string
		program []string
		crashes bool
	}{{"go-1", nil, false}, {`go "é" <2>`, nil, true}, {"java-1", javaNode, true}, {"java-2", javaNode, false}, {"go-3", nil, false}}
	for _, owner := range owners {
		d := c.start(owner.name, owner.program, shortBudget, shortSession)
		c.AwaitIssuing(d)
		listening, err := testbed.AwaitListening(fixture.Context(t), d.Process)
		require.NoError(t, err)
		ids = append(ids, fixture.AwaitIDs(t, listening, "/v1/ids?count=1")...)
		if owner.crashes {
			d.Kill()
		} else {
			require.NoError(t, d.Stop(fixture.Context(t)))
		}
	}
	for i, traced := range fixture.Whois(t, ids, "--zk", server, "--cluster", c.Cluster) {
		require.Equal(t, owners[i].name, traced.Node.Name, "%+v", traced)
	}
}
