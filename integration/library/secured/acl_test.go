package secured_test

import (
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/internal/zkclient"
	"github.com/sfnode/sfnode/node"
)

func client(t *testing.T, address, auth string) *zkclient.Client {
	t.Helper()
	c, err := zkclient.New(zkclient.Config{Addresses: []string{address}, Auth: auth})
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

func writers(t *testing.T, writer string) (w zkclient.Writers) {
	t.Helper()
	require.NoError(t, w.Add(writer))
	return w
}

func TestAZnodeThatIsCreatedDuringAChangeGetsTheNewACL(t *testing.T) {
	t.Parallel()
	const fresh = credentials + "-new"
	ctx, address := fixture.Context(t), shared.Server(t).Addr()+newChroot()
	join(t, address, node.WithZKAuth(credentials))
	old := client(t, address, credentials)
	late := old.Path("/sfnode/default/late")
	fixture.Eventually(t, func() error { // on a slow machine the change may outlast the call
		return old.Do(ctx, func(conn *zk.Conn) error {
			return old.CreateWith(conn, late, func(acl []zk.ACL) error {
				_, err := client(t, address, credentials).Protect(ctx, "default", writers(t, fresh), nil)
				if err == nil {
					_, err = conn.Create(late, nil, zk.FlagPersistent, acl)
				}
				return err
			})
		})
	})
	assert.NoError(t, client(t, address, fresh).Do(ctx, func(conn *zk.Conn) error {
		_, err := conn.Set(late, nil, -1)
		return err
	}))
}

func TestANewPasswordLeavesANeighbourItsRights(t *testing.T) {
	t.Parallel()
	const fresh = credentials + "-new"
	ctx, address := fixture.Context(t), shared.Server(t).Addr()+newChroot()
	for _, cluster := range []string{"default", "neighbour"} {
		require.NoError(t, join(t, address, node.WithZKAuth(credentials), node.WithCluster(cluster)).Close())
	}
	both, err := client(t, address, credentials).Protect(ctx, "default", writers(t, fresh), nil)
	require.NoError(t, err)
	one, err := client(t, address, fresh).Protect(ctx, "default", zkclient.Writers{}, nil)
	require.NoError(t, err)
	require.Len(t, one.Writers, 1)
	assert.Equal(t, []string{one.Writers[0] + " (2 passwords)"}, both.Writers)

	refuse(t, "credentials are probably wrong", address, node.WithZKAuth(credentials))
	refuse(t, "credentials are probably wrong", address, node.WithZKAuth(fresh), node.WithCluster("neighbour"))
	join(t, address, node.WithZKAuth(credentials), node.WithCluster("third"))
	join(t, address, node.WithZKAuth(fresh), node.WithCluster("fourth"))
}

func TestAClusterThatWasOpenedAgainStaysOpen(t *testing.T) {
	t.Parallel()
	ctx, address := fixture.Context(t), shared.Server(t).Addr()+newChroot()
	require.NoError(t, join(t, address, node.WithZKAuth(credentials)).Close())
	owner := client(t, address, credentials)
	_, err := owner.Protect(ctx, "default", writers(t, "world:anyone"), nil)
	require.NoError(t, err)

	late := owner.Path("/sfnode/default/late")
	require.NoError(t, owner.Do(ctx, func(conn *zk.Conn) error { return owner.Create(conn, late, nil) }))
	_, err = fixture.Conn(t, shared.Server(t).Addr()).Set(late, nil, -1)
	assert.NoError(t, err)
}

func TestAPasswordThatIsRemovedDuringACreateLeavesNoZnodeWithoutAWriter(t *testing.T) {
	t.Parallel()
	ctx, address := fixture.Context(t), shared.Server(t).Addr()+newChroot()
	require.NoError(t, join(t, address, node.WithZKAuth(credentials)).Close())
	old := client(t, address, credentials)
	top := old.Path("/sfnode/default")
	assert.NoError(t, old.Do(ctx, func(conn *zk.Conn) error {
		err := old.CreateWith(conn, top+"/late", func(acl []zk.ACL) error {
			_, err := conn.Create(top+"/late", nil, zk.FlagPersistent, acl)
			if err == nil {
				_, err = conn.SetACL(top, append(zk.DigestACL(zk.PermAll, "next", "password"), zk.WorldACL(zk.PermRead)...), -1)
			}
			return err
		})
		if err == nil {
			_, err = conn.Set(top+"/late", nil, -1)
		}
		return err
	}))
}

func TestAWrongPasswordCannotTakeAClustersWitness(t *testing.T) {
	t.Parallel()
	ctx, address := fixture.Context(t), shared.Server(t).Addr()+newChroot()
	require.NoError(t, join(t, address, node.WithCluster("open")).Close())
	require.NoError(t, join(t, address, node.WithZKAuth(credentials)).Close())
	stranger := client(t, address, credentials+"-mistyped")
	err := stranger.Do(ctx, func(conn *zk.Conn) error { return stranger.Create(conn, stranger.Path("/sfnode/default@witness"), nil) })
	assert.ErrorIs(t, err, zk.ErrNoAuth)
}
