package secured_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/coordinator"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/node"
)

// wipeBehind cuts the link, and deletes the chroot with the rights of credentials.
func wipeBehind(t *testing.T, link *testbed.Proxy, chroot string) {
	t.Helper()
	link.Cut()
	conn := fixture.Conn(t, shared.Server(t).Addr())
	require.NoError(t, conn.AddAuth("digest", []byte(credentials[len("digest:"):])))
	require.NoError(t, testbed.DeleteAll(conn, chroot))
}

// createAs is a command that comes first after a wipe.
func createAs(t *testing.T, address, auth string) {
	t.Helper()
	store, err := coordinator.Open([]string{address}, coordinator.Config{Auth: auth})
	require.NoError(t, err)
	defer store.Close()
	require.NoError(t, cluster.At(store, "default").Create(t.Context(), cluster.Expectation{Workers: &cluster.Range{Last: 1}, AllowOverlap: true}))
}

func TestNodesPutBackTheACLOfAWipedCluster(t *testing.T) {
	t.Parallel()
	const second = credentials + "-new"
	for name, commandFirst := range map[string]bool{"with two passwords": false, "after a command with no password": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			chroot, link := newChroot(), fixture.Proxy(t, shared.Server(t).Addr())
			direct, top := shared.Server(t).Addr()+chroot, chroot+"/sfnode/default"
			createAs(t, direct, credentials)
			_, err := client(t, direct, credentials).Protect(fixture.Context(t), "default", writers(t, second), nil)
			require.NoError(t, err)
			var nodes []*node.Node
			for _, auth := range []string{credentials, second} {
				nodes = append(nodes, join(t, link.Addr()+chroot, node.WithZKAuth(auth), node.WithMinReservation(10*time.Minute)))
			}
			before, err := aclOf(t, top)
			require.NoError(t, err)
			wipeBehind(t, link, chroot)
			if commandFirst {
				createAs(t, direct, "")
			}
			require.NoError(t, link.Heal())

			for _, n := range nodes {
				znodes := []string{top, top + "/members", top + "/workers", fmt.Sprint(top, "/workers/", n.WorkerID())}
				fixture.Eventually(t, func() error {
					for _, znode := range znodes {
						if acl, err := aclOf(t, znode); err != nil || !slices.Equal(acl, before) {
							return fmt.Errorf("%s has %v, want %v: %w", znode, acl, before, err)
						}
					}
					return n.Status().StoreErr
				})
				awaitRenewal(t, n)
			}
		})
	}
}

func aclOf(t *testing.T, znode string) (acl []zk.ACL, err error) {
	owner := client(t, shared.Server(t).Addr(), credentials)
	defer owner.Close()
	err = owner.Do(t.Context(), func(conn *zk.Conn) (err error) {
		acl, _, err = conn.GetACL(znode)
		return err
	})
	return acl, err
}

func TestANodeThatIsLockedOutOfAWipedClusterStops(t *testing.T) {
	t.Parallel()
	chroot, link := newChroot(), fixture.Proxy(t, shared.Server(t).Addr())
	direct := shared.Server(t).Addr() + chroot
	createAs(t, direct, credentials)
	n, err := node.JoinContext(fixture.Context(t), []string{link.Addr() + chroot}, node.WithZKAuth(credentials), node.WithMinReservation(10*time.Minute))
	require.NoError(t, err)
	defer n.Close()
	wipeBehind(t, link, chroot)
	createAs(t, direct, credentials+"-other")
	require.NoError(t, link.Heal())
	fixture.Eventually(t, func() error {
		if err := n.Status().Err; !errors.Is(err, node.ErrUnavailable) || !errors.Is(err, node.ErrRefused) {
			return fmt.Errorf("it has not stopped: %w", err)
		}
		return nil
	})
}
