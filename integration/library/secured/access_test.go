package secured_test

import (
	"errors"
	"fmt"
	"path"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/node"
)

// walk returns root and every znode below it.
func walk(t *testing.T, conn *zk.Conn, root string) []string {
	t.Helper()
	children, _, err := conn.Children(root)
	require.NoError(t, err)
	paths := []string{root}
	if path.Base(root) == "@seal" { // whose child may be replaced at any time
		return paths
	}
	for _, child := range children {
		paths = append(paths, walk(t, conn, path.Join(root, child))...)
	}
	return paths
}

func TestAMissingChrootIsCreatedAndKeepsClustersApart(t *testing.T) {
	t.Parallel()
	server, root := shared.Server(t), newChroot()
	conn := fixture.Conn(t, server.Addr())
	for _, chroot := range []string{root + "/apps/a", root + "/apps/b"} {
		join(t, server.Addr()+chroot)
		workers, _, err := conn.Children(chroot + "/sfnode/default/workers")
		require.NoError(t, err)
		assert.Len(t, workers, 1, chroot)
	}
}

func TestAChrootNeedsNoRightOnItsParents(t *testing.T) {
	t.Parallel()
	server, root := shared.Server(t), newChroot()
	admin := fixture.Conn(t, server.Addr())
	require.NoError(t, admin.AddAuth("digest", []byte("admin:admin")))
	_, parentErr := admin.Create(root, nil, zk.FlagPersistent, zk.AuthACL(zk.PermAll))
	_, chrootErr := admin.Create(root+"/ids", nil, zk.FlagPersistent, zk.DigestACL(zk.PermAll, "app", secretMark))
	require.NoError(t, errors.Join(parentErr, chrootErr))

	app := node.WithZKAuth("digest:app:" + secretMark)
	join(t, server.Addr()+root+"/ids", app)
	refuse(t, "ACL denies", server.Addr()+root+"/other", app)
}

func TestAStrangerCanChangeNothingThatANodeCreated(t *testing.T) {
	t.Parallel()
	server, root := shared.Server(t), newChroot()
	join(t, server.Addr()+root+"/ids", node.WithZKAuth(credentials))
	stranger := fixture.Conn(t, server.Addr())
	require.NoError(t, stranger.AddAuth("digest", []byte("stranger:password")))

	var paths []string
	fixture.Eventually(t, func() error {
		if paths = walk(t, stranger, root); len(paths) != 11 {
			return fmt.Errorf("want the chroot, the cluster, its seal, a member, a worker and a name; got %q", paths)
		}
		return nil
	})
	for _, znode := range paths {
		data, _, err := stranger.Get(znode)
		require.NoError(t, err)
		fmt.Fprintf(secretWatch{t}, "%s %s", znode, data)

		attempts := map[string]error{}
		_, attempts["set"] = stranger.Set(znode, []byte(`{}`), -1)
		_, attempts["set the ACL of"] = stranger.SetACL(znode, zk.WorldACL(zk.PermAll), -1)
		_, attempts["create under"] = stranger.Create(znode+"/x", nil, zk.FlagPersistent, zk.WorldACL(zk.PermAll))
		if znode != root { // whose parent is not ours
			attempts["delete"] = stranger.Delete(znode, -1)
		}
		for attempt, err := range attempts {
			assert.ErrorIs(t, err, zk.ErrNoAuth, "%s %s", attempt, znode)
		}
	}
}

func TestWrongOrMissingCredentialsAreRefused(t *testing.T) {
	t.Parallel()
	address := shared.Server(t).Addr() + newChroot()
	join(t, address, node.WithZKAuth(credentials))
	join(t, address, node.WithZKAuth(credentials))

	wrong := node.WithZKAuth(credentials + "x")
	refuse(t, "credentials are probably wrong", address, wrong)
	refuse(t, "credentials are probably wrong", address, wrong, node.WithMaxClockSkew(0))
	refuse(t, "credentials are probably wrong", address, wrong, node.WithCluster("another"))
	refuse(t, "no credentials were given", address)
	refuse(t, "digest:user:password", address, node.WithZKAuth("app:"+secretMark))
	refuse(t, "want host or host:port", "digest:app:"+secretMark)
}
