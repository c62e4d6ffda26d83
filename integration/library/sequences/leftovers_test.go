package sequences

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/sequencezk"
)

// With these set, the test binary runs drawUntilKilled in place of the tests.
const (
	victimAddrVariable = "SEQUENCES_VICTIM_ADDR"
	victimPathVariable = "SEQUENCES_VICTIM_PATH"
)

func drawUntilKilled(addr, path string) {
	sequence, err := sequencezk.Open([]string{addr}, path, shortSession())
	for ids := make([]int64, 100); err == nil; fmt.Println(ids[len(ids)-1]) {
		err = sequence.Fill(context.Background(), ids)
	}
	log.Fatal(err)
}

func TestKilledClientLeavesNoChildren(t *testing.T) {
	t.Parallel()
	addr, path := created(t)
	conn := fixture.Conn(t, addr)
	binary, err := os.Executable()
	fixture.Must(t, err)
	victims := 0
	// A kill can fall into a moment with no children, which would show nothing.
	fixture.Eventually(t, func() error {
		cmd := exec.Command(binary)
		cmd.Env = append(os.Environ(), victimAddrVariable+"="+addr, victimPathVariable+"="+path)
		victim := fixture.Process(t, cmd)
		fixture.AwaitOutput(t, victim, `([1-9]\d*\n){10}`)
		victim.Kill()
		victims++ // an earlier one's last write may have arrived late
		names, _, err := conn.Children(path)
		fixture.Must(t, err)
		require.LessOrEqual(t, len(names), 2*victims)
		if len(names) == 0 {
			return fmt.Errorf("%s has no children", path)
		}
		return nil
	})
	awaitChildren(t, conn, path)
}

func TestWithoutTheRightToDeleteChildrenDoNotPileUp(t *testing.T) {
	t.Parallel()
	addr, path := shared(t).Addr(), freshPath()
	conn := fixture.Conn(t, addr)
	_, err := conn.Create(path, nil, zk.FlagPersistent, zk.WorldACL(zk.PermRead|zk.PermCreate))
	fixture.Must(t, err)
	sequence := open(t, addr, path)
	for range 3 {
		wantNoIDs(t.Context(), t, sequence, sequencezk.ErrRefused)
	}
	names, _, err := conn.Children(path)
	require.NoError(t, err)
	require.Len(t, names, 1)
	sequence.Close()
	awaitChildren(t, conn, path)
}

// Not parallel, so that every new goroutine is this test's.
func TestCloseEndsWaitingCallsAndLeavesNoGoroutine(t *testing.T) {
	addr, path := created(t)
	faults := map[string]func(*testbed.Proxy){
		"connected": func(*testbed.Proxy) {}, "cut off": (*testbed.Proxy).Cut, "unanswered": (*testbed.Proxy).Blackhole,
	}
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			before := goleak.IgnoreCurrent()
			proxy := fixture.Proxy(t, addr)
			_, err := sequencezk.Open([]string{proxy.Addr()}, path+"-missing")
			require.ErrorIs(t, err, sequencezk.ErrNotFound)
			sequence := open(t, proxy.Addr(), path)
			fixture.Must(t, sequence.Fill(t.Context(), make([]int64, 10)))

			ended := make(chan error)
			go func() {
				var err error
				for err == nil {
					_, err = sequence.Next(t.Context())
				}
				ended <- err
			}()
			fault(proxy)
			_, _ = sequence.Next(within(t, 100*time.Millisecond)) // queues behind the other caller
			sequence.Close()
			require.ErrorIs(t, <-ended, sequencezk.ErrClosed)
			wantNoIDs(t.Context(), t, sequence, sequencezk.ErrClosed)

			proxy.Close()
			goleak.VerifyNone(t, before)
		})
	}
}
