// Package zookeeper_test runs the coordinator and whole nodes on a real ZooKeeper.
package zookeeper_test

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/coordinator"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/internal/zkpath"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/snowflake"
)

// No test here cuts the power, and fsync would be most of their time.
var shared = fixture.SharedZooKeeper{Config: testbed.ZKConfig{Properties: []string{"zookeeper.forceSync=no"}}}

func TestMain(m *testing.M) {
	fixture.SideBySide(12) // most of a test is a first node's wait
	os.Exit(shared.Run(m))
}

// tree is a test's own chroot on a server.
type tree struct {
	t            *testing.T
	server, root string
}

// newTree returns an absent chroot on the server that the tests share.
func newTree(t *testing.T) tree {
	t.Helper()
	return tree{t: t, server: shared.Server(t).Addr(), root: "/" + rand.Text()}
}

func (z tree) addrs() []string { return []string{z.server + z.root} }

// tryJoin leaves closing the node to the caller.
func (z tree) tryJoin(options ...node.Option) (*node.Node, error) {
	ctx, cancel := context.WithTimeout(z.t.Context(), fixture.Patience)
	defer cancel()
	return node.JoinContext(ctx, z.addrs(), append(slices.Clip(options), node.WithZKSessionTimeout(time.Minute), node.WithAllowOverlap())...)
}

func (z tree) join(options ...node.Option) *node.Node {
	z.t.Helper()
	n, err := z.tryJoin(options...)
	fixture.Must(z.t, err)
	z.t.Cleanup(func() { fixture.Must(z.t, n.Close()) })
	return n
}

// refuse demands that a join fails with want, and that the message has every phrase.
func (z tree) refuse(want error, phrases []string, options ...node.Option) {
	z.t.Helper()
	n, err := z.tryJoin(options...)
	if err == nil {
		require.Failf(z.t, "joined", "want %q (Close: %v)", want, n.Close())
	}
	require.ErrorIs(z.t, err, want)
	for _, phrase := range phrases {
		require.ErrorContains(z.t, err, phrase)
	}
}

func (z tree) store() *coordinator.Store {
	z.t.Helper()
	store, err := coordinator.Open(z.addrs(), coordinator.Config{SessionTimeout: time.Minute})
	fixture.Must(z.t, err)
	z.t.Cleanup(func() { fixture.Must(z.t, store.Close()) })
	return store
}

// dump returns the data of every znode in the tree, by path within it. It leaves out the seal, which each session replaces.
func (z tree) dump() map[string]string {
	z.t.Helper()
	conn := fixture.Conn(z.t, z.server)
	znodes := map[string]string{}
	for queue := []string{""}; len(queue) > 0; queue = queue[1:] {
		data, _, dataErr := conn.Get(z.root + queue[0])
		children, _, childrenErr := conn.Children(z.root + queue[0])
		err := errors.Join(dataErr, childrenErr)
		if errors.Is(err, zk.ErrNoNode) { // a member goes whenever its session ends
			continue
		}
		fixture.Must(z.t, err)
		znodes[queue[0]] = string(data)
		for _, child := range children {
			if child != zkpath.Seal {
				queue = append(queue, queue[0]+"/"+child)
			}
		}
	}
	delete(znodes, "")
	return znodes
}

func next(t *testing.T, n *node.Node) snowflake.ID {
	t.Helper()
	id, err := n.Next()
	fixture.Must(t, err)
	return id
}

func requireDistinct(t *testing.T, ids []snowflake.ID, atLeast int) {
	t.Helper()
	slices.Sort(ids)
	require.Equal(t, len(ids), len(slices.Compact(ids)), "distinct IDs")
	require.GreaterOrEqual(t, len(ids), atLeast)
}

// inParallel calls work with 0 to count-1 from width goroutines that start together.
func inParallel(t *testing.T, width, count int, work func(i int) error) {
	t.Helper()
	start := make(chan struct{})
	failures := make([]error, width)
	var workers sync.WaitGroup
	for worker := range width {
		workers.Go(func() {
			<-start
			for i := worker; i < count && failures[worker] == nil; i += width {
				failures[worker] = work(i)
			}
		})
	}
	close(start)
	workers.Wait()
	fixture.Must(t, errors.Join(failures...))
}
