package zookeeper_test

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/coordinator"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/node"
)

// logBook is a node's log.
type logBook struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBook) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(line)
}

func (b *logBook) logger() hclog.Logger { return hclog.New(&hclog.LoggerOptions{Output: b}) }

func (b *logBook) option() node.Option { return node.WithLogger(b.logger()) }

// await returns the first line that has phrase.
func (b *logBook) await(t *testing.T, phrase string) (found string) {
	t.Helper()
	fixture.Eventually(t, func() error {
		b.mu.Lock()
		defer b.mu.Unlock()
		for found = range strings.Lines(b.text.String()) {
			if strings.Contains(found, phrase) {
				return nil
			}
		}
		return fmt.Errorf("no %q in:\n%s", phrase, &b.text)
	})
	return found
}

func (z tree) wipe() { fixture.Wipe(z.t, fixture.Conn(z.t, z.server), z.root) }

func (z tree) awaitFence() (settings cluster.Settings) {
	z.t.Helper()
	stored := cluster.At(z.store(), "default")
	fixture.Eventually(z.t, func() error {
		if err := stored.Read(z.t.Context(), cluster.Expectation{}); err != nil || stored.Settings.NotBefore == 0 {
			return errors.Join(errors.New("no fence"), err)
		}
		return nil
	})
	return stored.Settings
}

func TestASurvivorPutsItsClusterBackFencedByItsOwnSettings(t *testing.T) {
	t.Parallel()
	z, log := newTree(t), &logBook{}
	fixture.Must(t, z.join(node.WithWorkers(512, 1023)).Close())
	n := z.join(log.option(), node.WithName("api"), node.WithNoCreate(), node.WithOutageBudget(time.Hour), node.WithMaxClockSkew(2*time.Hour))
	worker, before := n.WorkerID(), n.Status().ReservedUntil
	z.wipe()

	settings := z.awaitFence()
	assert.Equal(t, cluster.Range{First: 512, Last: 1023}, settings.Workers)
	assert.WithinDuration(t, time.Now().Add(3*time.Hour), time.UnixMilli(settings.NotBefore), 2*fixture.Patience)
	z.refuse(node.ErrFenced, nil, node.WithName("newcomer"))
	assert.Regexp(t, fmt.Sprintf(`ERROR.* worker=%d from=20\S+Z until=20\S+Z`, worker), log.await(t, "the store lost data"))

	z.awaitRecord("api", 0)
	status := n.Status()
	assert.Equal(t, 1, status.StoreLosses)
	assert.Equal(t, worker, status.WorkerID)
	assert.True(t, status.ReservedUntil.After(before), "it has renewed")
	next(t, n)
}

// cutOffAndWipe returns a node that does not know yet that its store was wiped, and what lets it find out.
func (z tree) cutOffAndWipe(log *logBook) (n *node.Node, heal func() error) {
	z.t.Helper()
	proxy := fixture.Proxy(z.t, z.server)
	n = tree{z.t, proxy.Addr(), z.root}.join(log.option(), node.WithName("former"), node.WithWorkers(7, 7), node.WithMinReservation(10*time.Minute))
	proxy.Cut()
	z.wipe()
	return n, proxy.Heal
}

func TestAWorkerIDTakenBeforeItsReservationEndedIsALoss(t *testing.T) {
	t.Parallel()
	z, log := newTree(t), &logBook{}
	former, heal := z.cutOffAndWipe(log)
	z.join(node.WithName("newcomer"), node.WithWorkers(7, 7))
	fixture.Must(t, heal())

	assert.Regexp(t, `ERROR.* worker=7 from=20\S+Z until=20\S+Z`, log.await(t, "before its reservation had ended"))
	z.awaitFence()
	_, err := former.Next()
	require.ErrorIs(t, err, node.ErrUnavailable)
	assert.Equal(t, 1, former.Status().StoreLosses)
}

func TestANodeStopsWhenItsClusterWasCreatedAnewWithOtherSettings(t *testing.T) {
	t.Parallel()
	z, log := newTree(t), &logBook{}
	former, heal := z.cutOffAndWipe(log)
	z.join(node.WithName("newcomer"))
	fixture.Must(t, heal())

	log.await(t, "giving up the worker ID")
	fixture.Eventually(t, func() error {
		if _, err := former.Next(); !errors.Is(err, node.ErrRefused) || !strings.Contains(err.Error(), "7-7") {
			return fmt.Errorf("got %w", err)
		}
		return nil
	})
	assert.Equal(t, 1, former.Status().StoreLosses)
}

func TestJoiningWarnsOfLeafWorkerIDsInTheRange(t *testing.T) {
	t.Parallel()
	z, log := newTree(t), &logBook{}
	z.join()
	conn, path := fixture.Conn(t, z.server), z.root
	for _, name := range []string{"/snowflake", "/app", "/forever", "/10.0.0.1:8080-0000000000"} {
		path += name
		_, err := conn.Create(path, nil, zk.FlagPersistent, zk.WorldACL(zk.PermAll))
		fixture.Must(t, err)
	}
	z.join(log.option(), node.WithName("second"))
	assert.Contains(t, log.await(t, "Leaf has handed out"), z.root+"/snowflake/app/forever (0-0)")
}

type (
	hiding   struct{ lease.Store }
	exposing struct{ lease.Store }
)

func (e exposing) Unwrap() lease.Store { return e.Store }

func TestAWrappedStoreKeepsItsClockCheckOrSaysThatItHasNone(t *testing.T) {
	t.Parallel()
	z, log := newTree(t), &logBook{}
	_, err := node.New(t.Context(), exposing{exposing{z.store()}}, node.WithAllowOverlap(), node.WithClock(clockOffBy(10*365*24*time.Hour)))
	require.ErrorIs(t, err, node.ErrClockSkew)

	n, err := node.New(t.Context(), hiding{z.store()}, log.option(), node.WithAllowOverlap())
	require.NoError(t, err)
	assert.Contains(t, log.await(t, "clock is not checked"), "Unwrap")
	require.NoError(t, n.Close())
}

// read starts one call, which fails if the servers are only dialled in turn.
func read(t *testing.T, servers ...string) <-chan error {
	t.Helper()
	store, err := coordinator.Open(servers, coordinator.Config{})
	require.NoError(t, err)
	result := make(chan error, 1)
	go func() {
		_, err := store.Get(t.Context(), "absent")
		result <- errors.Join(err, store.Close())
	}()
	return result
}

func TestAStartingServerThatIgnoresAConnectionIsDialledAgain(t *testing.T) {
	t.Parallel()
	starting := fixture.Proxy(t, newTree(t).server)
	starting.StallHandshake()
	require.NoError(t, <-read(t, starting.Addr()))
}

func TestASilentServerKeepsNoOneFromALiveOne(t *testing.T) {
	t.Parallel()
	live := fixture.Proxy(t, newTree(t).server)
	live.Cut()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()
	result := read(t, silent.Addr().String(), live.Addr())
	for range 2 { // by then the other server has refused once
		held, err := silent.Accept()
		require.NoError(t, err)
		defer held.Close()
	}
	require.NoError(t, live.Heal())
	require.NoError(t, <-result)
}
