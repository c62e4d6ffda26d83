package daemon_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// steadyCaller draws every kind of ID from the daemons in service, as a load balancer would.
type steadyCaller struct {
	t *testing.T

	mu     sync.Mutex
	urls   [2]string
	routes []string
	seen   map[string]bool
	rounds int
}

func (c *steadyCaller) round() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, url := range c.urls {
		for _, route := range c.routes {
			reply, err := http.Get(url + route)
			if !assert.NoError(c.t, err) {
				return
			}
			body, err := io.ReadAll(reply.Body)
			_ = reply.Body.Close()
			key := route + " " + string(body)
			assert.True(c.t, err == nil && reply.StatusCode == http.StatusOK, "a call failed: %s", key)
			assert.False(c.t, c.seen[key], "issued twice: %s", key)
			c.seen[key] = true
		}
	}
	c.rounds++
}

// change makes a change between two rounds, and waits for some more.
func (c *steadyCaller) change(change func()) {
	c.mu.Lock()
	change()
	want := c.rounds + 5
	c.mu.Unlock()
	fixture.Eventually(c.t, func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.rounds < want && !c.t.Failed() {
			return fmt.Errorf("%d of %d rounds", c.rounds, want)
		}
		return nil
	})
	if c.t.Failed() {
		c.t.FailNow()
	}
}

// writableBy lists the lasting znodes from znode down in which the credentials may write. It changes nothing.
func writableBy(t *testing.T, credentials, znode string) (writable, all []string) {
	conn := fixture.Conn(t, shared.Server(t).Addr())
	require.NoError(t, conn.AddAuth("digest", []byte(strings.TrimPrefix(credentials, "digest:"))))
	for queue := []string{znode}; len(queue) > 0; queue = queue[1:] {
		names, stat, err := conn.Children(queue[0])
		if err != nil || stat.EphemeralOwner != 0 || strings.Contains(queue[0], "/@seal/") { // a seal is read-only for all
			continue
		}
		all = append(all, queue[0])
		if _, err := conn.Set(queue[0], nil, -2); !errors.Is(err, zk.ErrNoAuth) {
			require.ErrorIs(t, err, zk.ErrBadVersion)
			writable = append(writable, queue[0])
		}
		for _, name := range names {
			queue = append(queue, queue[0]+"/"+name)
		}
	}
	return writable, all
}

func TestAFirstPasswordAndANewOneCostNoCall(t *testing.T) {
	t.Parallel()
	const old, fresh = credentials, credentials + "-new"
	chroot := newChroot()
	sh := newShell(t).with("SFNODE_ZK=" + shared.Server(t).Addr() + chroot)
	caller := &steadyCaller{t: t, routes: []string{"/v1/id"}, seen: map[string]bool{}}
	var daemons [2]daemon
	started := 0
	start := func(auth string) daemon {
		started++
		return sh.serve("--zk-auth", auth, "--name", fmt.Sprint("node-", started), "--segment-strict") // so that each ID is a write
	}
	replace := func(i int, auth string) {
		gone := daemons[i]
		daemons[i] = start(auth)
		caller.change(func() { caller.urls[i] = daemons[i].url })
		gone.stop()
	}
	createCounters := func(name, auth string) {
		sh.ok("segment", "create", name, "--zk-auth", auth)
		sh.ok("sequence", "create", name, "--zk-auth", auth)
		caller.change(func() { caller.routes = append(caller.routes, "/v1/segment/"+name, "/v1/sequence/"+name) })
	}
	requireOnly := func(writer, other string) {
		caller.change(func() {})
		writable, all := writableBy(t, writer, chroot+"/sfnode")
		require.Greater(t, len(all), 15)
		require.Equal(t, all, writable)
		writable, _ = writableBy(t, other, chroot+"/sfnode")
		require.Empty(t, writable)
	}

	for i := range daemons {
		daemons[i] = start("")
		caller.urls[i] = daemons[i].url
	}
	stop := make(chan struct{})
	var load sync.WaitGroup
	load.Go(func() {
		for !t.Failed() {
			select {
			case <-stop:
				return
			default:
				caller.round()
			}
		}
	})
	defer load.Wait()
	defer close(stop)
	createCounters("before", "")

	replace(0, old)
	daemons[0].awaitLog("anyone can change this cluster's znodes.*sfnode cluster acl")
	createCounters("half-way", old)
	sh.fails(`"node-2" (no credentials)`, "cluster", "acl", "--zk-auth", old)
	replace(1, old)
	said := sh.ok("cluster", "acl", "--zk-auth", old)
	requireOnly(old, "digest:stranger:password")

	said += sh.ok("cluster", "acl", "--zk-auth", old, "--allow-file", saved(t, fresh+"\r\n"))
	createCounters("by-old", old)
	replace(0, fresh)
	createCounters("by-new", fresh)
	said += sh.fails(`"node-4" (digest:app)`, "cluster", "acl", "--zk-auth", fresh)
	replace(1, fresh)
	said += sh.ok("cluster", "acl", "--zk-auth", fresh)
	requireOnly(fresh, old)
	assert.NotContains(t, said, password)
	assert.NotContains(t, daemons[1].Output(), "anyone can change")
}

func TestClusterACLSparesNeighboursAndNamesMistakes(t *testing.T) {
	t.Parallel()
	chroot := newChroot()
	sh := newShell(t).with("SFNODE_ZK=" + shared.Server(t).Addr() + chroot)
	const stranger = "digest:stranger:password"
	sh.ok("cluster", "init")
	sh.ok("cluster", "init", "--cluster", "neighbour")
	conn := fixture.Conn(t, shared.Server(t).Addr())
	for _, znode := range []string{"/sfnode/default@witness", "/invoices"} {
		_, err := conn.Create(chroot+znode, nil, zk.FlagPersistent, zk.WorldACL(zk.PermAll))
		require.NoError(t, err)
	}
	sh.fails("give the credentials", "cluster", "acl")
	newShell(t).fails("give --zk", "cluster", "acl")
	sh = sh.with("SFNODE_ZK_AUTH=" + credentials)
	said := sh.fails("want digest:USER:PASSWORD", "cluster", "acl", "--allow", "app:"+password)
	sh.fails("/absent", "cluster", "acl", "--sequence-path", "/absent")
	sh.fails("typo", "cluster", "acl", "--cluster", "typo")

	said += sh.fails("authProvider", "cluster", "acl", "--allow", "sasl:app:"+password)

	anonymous := sh.serve("--zk-auth=")
	sh.fails("would be locked out", "cluster", "acl")
	said += sh.ok("cluster", "acl", "--sequence-path", "/invoices", "--allow", "digest:second:"+password, "--force")
	anonymous.Kill()
	assert.Contains(t, said, "changed by digest:app, digest:second.")
	assert.NotContains(t, said, password)
	writable, _ := writableBy(t, stranger, chroot)
	_, ofNeighbour := writableBy(t, stranger, chroot+"/sfnode/neighbour")
	assert.ElementsMatch(t, append(ofNeighbour, chroot, chroot+"/sfnode"), writable)
	sh.fails("credentials are probably wrong", "cluster", "acl", "--zk-auth", stranger, "--force")

	sh.ok("cluster", "acl", "--allow", "world:anyone")
	writable, all := writableBy(t, stranger, chroot+"/sfnode")
	assert.Equal(t, all, writable)
}
