package testbed_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"math"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

var openACL = zk.WorldACL(zk.PermAll)

func eachBackend(t *testing.T, test func(*testing.T, testbed.Backend)) {
	t.Helper()
	t.Parallel()
	for name, backend := range map[string]testbed.Backend{"local": testbed.Local, "docker": testbed.Docker} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, backend)
		})
	}
}

func exists(t *testing.T, path string, addrs ...string) bool {
	t.Helper()
	conn := fixture.Conn(t, addrs...)
	defer conn.Close()
	found, _, err := conn.Exists(path)
	require.NoError(t, err)
	return found
}

func TestZooKeeperLifeCycle(t *testing.T) {
	eachBackend(t, func(t *testing.T, backend testbed.Backend) {
		ctx := t.Context()
		server := fixture.ZooKeeper(t, testbed.ZKConfig{
			Backend:  backend,
			Settings: []string{"maxSessionTimeout=45000"},
			Seed:     []testbed.Znode{{Path: "/a/b", Data: []byte("seed"), Counter: math.MaxInt32 - 1, Version: 7}},
		})
		settings, err := server.Command(ctx, "conf")
		require.NoError(t, err)
		require.Contains(t, settings, "maxSessionTimeout=45000")

		conn := fixture.Conn(t, server.Addr())
		data, stat, err := conn.Get("/a/b")
		require.NoError(t, err)
		require.Equal(t, "seed", string(data))
		require.EqualValues(t, 7, stat.Version)
		child, err := conn.Create("/a/b/n", nil, zk.FlagSequence, openACL)
		require.NoError(t, err)
		require.Equal(t, "/a/b/n2147483646", child)
		conn.Close()

		require.NoError(t, server.Freeze(ctx))
		brief, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
		defer cancel()
		_, err = testbed.ConnectZK(brief, time.Second, server.Addr())
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.NoError(t, server.Thaw(ctx))
		require.True(t, exists(t, child, server.Addr()))

		require.NoError(t, server.Freeze(ctx))
		require.NoError(t, server.Kill(ctx))
		_, err = server.Mode(ctx)
		require.Error(t, err)
		require.NoError(t, server.Start(ctx))
		require.True(t, exists(t, child, server.Addr()))

		require.NoError(t, server.Wipe(ctx))
		require.False(t, exists(t, child, server.Addr()))
		require.True(t, exists(t, "/a/b", server.Addr()))
	})
}

func askOverTLS(ctx context.Context, addr string, config *tls.Config) string {
	conn, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", addr)
	if err != nil {
		return ""
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, "ruok")
	answer, _ := io.ReadAll(conn)
	return string(answer)
}

func TestZooKeeperTLS(t *testing.T) {
	eachBackend(t, func(t *testing.T, backend testbed.Backend) {
		for mode, toAnonymous := range map[testbed.TLSMode]string{testbed.ServerTLS: "imok", testbed.MutualTLS: ""} {
			if backend == testbed.Docker && mode == testbed.ServerTLS {
				continue // MutualTLS already takes every file and setting into the container
			}
			server := fixture.ZooKeeper(t, testbed.ZKConfig{Backend: backend, TLS: mode})
			ctx, addr := fixture.Context(t), server.TLSAddr()
			// A busy server may hang up on a good client too.
			answers := func(want string, config *tls.Config) {
				require.Eventually(t, func() bool { return askOverTLS(ctx, addr, config) == want }, fixture.Patience, 50*time.Millisecond)
			}
			answers("imok", server.Certs().MutualConfig())
			answers(toAnonymous, server.Certs().ClientConfig())
			require.Empty(t, askOverTLS(ctx, addr, fixture.Certs(t).MutualConfig()))
		}
	})
}

func TestZooKeeperThatCannotStartSaysWhy(t *testing.T) {
	eachBackend(t, func(t *testing.T, backend testbed.Backend) {
		_, err := testbed.StartZooKeeper(t.Context(), testbed.ZKConfig{Backend: backend, Settings: []string{"tickTime=soon"}})
		if lack := new(testbed.MissingError); errors.As(err, &lack) {
			fixture.Must(t, err)
		}
		require.ErrorContains(t, err, "soon")
		require.NotErrorIs(t, err, context.DeadlineExceeded)
	})
}

func TestProxyDropsTheReplyToAnAppliedRequest(t *testing.T) {
	t.Parallel()
	server := fixture.ZooKeeper(t, testbed.ZKConfig{})
	direct := fixture.Conn(t, server.Addr())
	multi := func(conn *zk.Conn, path string) error {
		_, err := conn.Multi(
			&zk.CreateRequest{Path: "/scratch", Data: []byte("/hit"), Acl: openACL},
			&zk.SetDataRequest{Path: "/scratch", Data: []byte("/hit"), Version: -1},
			&zk.CheckVersionRequest{Path: "/scratch", Version: 1},
			&zk.DeleteRequest{Path: "/scratch", Version: -1},
			&zk.CreateRequest{Path: path, Acl: openACL},
		)
		return err
	}
	create := func(conn *zk.Conn, path string) error {
		_, err := conn.Create(path, []byte("/hit"), 0, openACL)
		return err
	}
	for name, c := range map[string]struct {
		op   testbed.Op
		send func(*zk.Conn, string) error
	}{
		"create":        {testbed.OpCreate, create},
		"any":           {testbed.OpAny, create},
		"multi":         {testbed.OpMulti, multi},
		"part-of-multi": {testbed.OpCreate, multi},
	} {
		t.Run(name, func(t *testing.T) {
			proxy := fixture.Proxy(t, server.Addr())
			conn := fixture.Conn(t, proxy.Addr())
			otherOp := proxy.DropReply(testbed.OpDelete, "/hit")
			trap := proxy.DropReplyAndCut(c.op, "/hit")

			require.NoError(t, c.send(conn, "/miss-"+name))
			require.ErrorIs(t, c.send(conn, "/hit-"+name), zk.ErrConnectionClosed)
			require.NoError(t, trap.Wait(fixture.Context(t)))
			_, _, err := direct.Get("/hit-" + name)
			require.NoError(t, err)
			require.Zero(t, proxy.Connections())
			select {
			case <-otherOp.Done():
				require.Fail(t, "a trap for deletes went off")
			default:
			}
		})
	}
}
