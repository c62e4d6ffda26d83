//go:build unix

package accidents

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/cmd/sfnode/storeurl"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/sequencezk"
	"github.com/sfnode/sfnode/store/zk"
)

const (
	drawn = 2000
	// outside is a sequence that belongs to no cluster.
	outside = "/counters/orders"
)

// shop has the counter orders and, on ZooKeeper, sequences of that name. No ID may come twice.
type shop struct {
	*testing.T
	store
	// at is the flags that name the store.
	at, kinds []string
	backup    testbed.Backup
	// highest is the last ID, by kind.
	highest map[string]int64
}

// Each accident restores the same backup, so all but the first also take the store back to before the record of a loss.
func TestCountersRepeatNoIDAfterALoss(t *testing.T) {
	t.Parallel()
	eachStore(t, func(t *testing.T, on store) {
		s := &shop{T: t, store: on, at: on.flags(), kinds: []string{"segment"}, highest: map[string]int64{}}
		if on.url == nil {
			s.kinds = append(s.kinds, "sequence")
			require.NoError(t, sequencezk.Create([]string{on.Addr()}, outside))
		}
		for _, kind := range s.kinds {
			s.run(0, kind, "create", "orders")
		}
		var err error
		s.backup, err = on.Backup(t.Context())
		require.NoError(t, err)
		for _, accident := range []func(*shop){
			(*shop).restoreUnderAnIdleProgram, (*shop).restoreUnderAnIdleDaemon, (*shop).restoreAndFence,
			(*shop).vanishAndLoad, (*shop).powerCut, (*shop).emptyStoreAndADeployScript,
		} {
			accident(s)
		}
	})
}

func TestCountersOfACopiedDirectoryRefuse(t *testing.T) {
	t.Parallel()
	s, original, copied := &shop{T: t, kinds: []string{"segment"}, highest: map[string]int64{}}, t.TempDir(), t.TempDir()
	s.at = []string{"--data-dir", original}
	s.run(0, "segment", "create", "orders")
	require.NoError(t, os.CopyFS(copied, os.DirFS(original)))
	s.draw(s.pod("--standalone"))
	s.at = []string{"--data-dir", copied}
	s.refusesUntilRaised(s.pod("--standalone"))
}

// run is a command on a host that remembers nothing.
func (s *shop) run(exitCode int, args ...string) string {
	s.Helper()
	result := fixture.Run(s, fixture.Sfnode(s.T, slices.Concat(args, s.at)...))
	require.Equal(s, exitCode, result.ExitCode, "%q: %+v", args, result)
	return result.Stdout + result.Stderr
}

func (s *shop) serve(flags ...string) testbed.Daemon {
	s.Helper()
	d := fixture.Daemon(s, fixture.Sfnode(s.T, slices.Concat([]string{"serve", "--listen=127.0.0.1:0"}, flags, s.at)...))
	fixture.Await(s, d, "/readyz")
	return d
}

func (s *shop) pod(flags ...string) testbed.Daemon {
	return s.serve(append(flags, "--no-snowflake")...)
}

func (s *shop) restore() { require.NoError(s, s.Restore(s.Context(), s.backup)) }

func (s *shop) note(kind string, ids []int64) {
	s.Helper()
	require.Greater(s, ids[0], s.highest[kind], "a %s went back", kind)
	s.highest[kind] = ids[len(ids)-1]
}

// await asks until the reply has status and phrase. Every ID on the way counts.
func (s *shop) await(d testbed.Daemon, kind string, status int, phrase string) {
	s.Helper()
	fixture.Eventually(s, func() error {
		reply, err := http.Get(fmt.Sprintf("%s/v1/%s/orders?count=%d", d.URL, kind, drawn))
		require.NoError(s, err)
		defer reply.Body.Close()
		body, _ := io.ReadAll(reply.Body)
		if reply.StatusCode == http.StatusOK {
			var batch struct{ IDs []json.Number }
			require.NoError(s, json.Unmarshal(body, &batch))
			first, _ := batch.IDs[0].Int64()
			last, _ := batch.IDs[drawn-1].Int64()
			s.note(kind, []int64{first, last})
		}
		if (reply.StatusCode == http.StatusOK) != (status == http.StatusOK) || !strings.Contains(string(body), phrase) {
			return fmt.Errorf("got %d %.300s", reply.StatusCode, body)
		}
		return nil
	})
}

func (s *shop) draw(d testbed.Daemon) {
	s.Helper()
	for _, kind := range s.kinds {
		s.await(d, kind, http.StatusOK, "")
	}
}

// refusesUntilRaised ends with IDs from d.
func (s *shop) refusesUntilRaised(d testbed.Daemon) {
	s.Helper()
	for _, kind := range s.kinds {
		command := "sfnode " + kind + " raise --all --by N"
		s.await(d, kind, 0, command)
		require.Contains(s, s.run(0, kind, "list"), command)
		s.run(0, kind, "raise", "--all", "--by", fmt.Sprint(s.highest[kind]+1))
	}
	s.draw(d)
	d.Kill()
}

func (s *shop) counters() segment.Store {
	if s.url == nil {
		counters, err := zk.OpenCounters([]string{s.Addr()}, "default", zk.Config{})
		require.NoError(s, err)
		s.Cleanup(func() { _ = counters.Close() })
		return counters
	}
	stores, err := storeurl.Open(s.url(s.Addr()), storeurl.Options{})
	require.NoError(s, err)
	s.Cleanup(func() { _ = stores.Close() })
	return stores.Counters
}

// program is a Go program on a host of its own.
type program struct {
	source    *segment.Source
	sequences *sequencezk.Client // nil without ZooKeeper
}

func (s *shop) program() (p program) {
	var err error
	p.source, err = segment.New([]segment.Store{s.counters()}, segment.WithStateDir(s.TempDir()))
	if err == nil && s.url == nil {
		p.sequences, err = sequencezk.Connect([]string{s.Addr()}, sequencezk.WithStateDir(s.TempDir()))
	}
	require.NoError(s, err)
	s.Cleanup(p.close)
	return p
}

func (p program) close() {
	if _ = p.source.Close(); p.sequences != nil {
		_ = p.sequences.Close()
	}
}

// fill waits until the counter and the sequence have both ended as wanted.
func (s *shop) fill(p program, want error) {
	s.Helper()
	try := func(kind string, open func(context.Context) (filler, error)) {
		fixture.Eventually(s, func() error {
			ids := make([]int64, drawn)
			issuer, err := open(s.Context())
			if err == nil {
				err = issuer.Fill(s.Context(), ids)
			}
			if err == nil {
				s.note(kind, ids)
			}
			if !errors.Is(err, want) {
				return fmt.Errorf("%s: got %w, want %w", kind, err, want)
			}
			return nil
		})
	}
	try("segment", func(ctx context.Context) (filler, error) { return p.source.Counter(ctx, "orders") })
	if p.sequences != nil {
		try(outside, func(ctx context.Context) (filler, error) { return p.sequences.Open(ctx, outside) })
	}
}

type filler interface {
	Fill(context.Context, []int64) error
}

func (s *shop) restoreUnderAnIdleProgram() {
	idle, pod := s.program(), s.program()
	s.fill(pod, nil)
	pod.close()
	// A listing includes a poll, so the idle program has then read the pulse. It opens nothing.
	_, err := idle.source.List(s.Context())
	if err == nil && idle.sequences != nil {
		_, err = idle.sequences.List(s.Context(), "/counters")
	}
	require.NoError(s, err)
	s.restore()
	newcomer := s.program()
	s.fill(newcomer, segment.ErrRewound)
	if _, err = newcomer.source.RaiseAll(s.Context(), 2*drawn); err == nil && idle.sequences != nil {
		_, err = newcomer.sequences.RaiseAll(s.Context(), "/counters", 2*drawn)
	}
	require.NoError(s, err)
	s.fill(newcomer, nil)
	idle.close()
	newcomer.close()
}

func (s *shop) restoreUnderAnIdleDaemon() {
	idle, pod := s.serve(outlastRestore), s.pod()
	s.draw(pod)
	pod.Kill()
	s.restore()
	_, err := idle.WaitOutput(fixture.Context(s), lostData)
	require.NoError(s, err)
	s.await(idle, "segment", 0, "rewound")
	require.Contains(s, s.run(1, "doctor"), counterstore.RaiseAll("segment"))
	s.refusesUntilRaised(idle)
}

func (s *shop) restoreAndFence() {
	s.restore()
	s.run(0, "cluster", "fence", "--layout=twitter", "--workers=0-1023")
	for _, kind := range s.kinds {
		require.Contains(s, s.run(1, kind, "create", "erased"), counterstore.RaiseAll(kind))
	}
	p := s.program()
	s.fill(p, segment.ErrRewound)
	p.close()
	s.refusesUntilRaised(s.pod())
}

func (s *shop) vanishAndLoad() {
	d, counters := s.pod(), s.counters()
	s.await(d, "segment", http.StatusOK, "")
	require.NoError(s, counters.(interface {
		Remove(context.Context, string) error
	}).Remove(s.Context(), "orders"))
	fixture.Eventually(s, func() error { _, err := counters.Read(s.Context(), "sfnode:lost:orders"); return err })
	d.Kill()
	require.NoError(s, counters.Create(s.Context(), "orders", 1, segment.DefaultStep))
	require.Contains(s, s.run(1, "segment", "raise", "orders", "--to", "2000"), "too low")
	d = s.pod()
	s.await(d, "segment", 0, "rewound")
	s.run(0, "segment", "raise", "orders", "--to", fmt.Sprint(2*s.highest["segment"]))
	s.draw(d)
	d.Kill()
}

// lastRun returns the flag of a host whose daemon has issued IDs, and has stopped.
func (s *shop) lastRun() string {
	host := "--data-dir=" + s.TempDir()
	d := s.pod(host)
	s.draw(d)
	require.NoError(s, d.Signal(syscall.SIGTERM))
	_, err := d.Wait(fixture.Context(s))
	require.NoError(s, err)
	return host
}

func (s *shop) powerCut() {
	host := s.lastRun()
	s.restore()
	s.refusesUntilRaised(s.pod(host))
}

func (s *shop) emptyStoreAndADeployScript() {
	host := s.lastRun()
	require.NoError(s, s.wipe(s.Context()))
	for _, kind := range s.kinds {
		s.run(0, kind, "create", "orders")
	}
	s.refusesUntilRaised(s.pod(host))
}

var lostData = regexp.MustCompile("the store has lost writes")
