package fleet

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/sfnode/sfnode/integration/testbed"
)

// patience bounds a start, a stop and a request, on a busy machine too.
const patience = time.Minute

// Daemon is one named sfnode, through all its restarts. Stats is safe for
// concurrent use; the rest is for one goroutine at a time.
type Daemon struct {
	Name    string
	Network Network
	// Program is the command that the next Start runs, at first Config.Binary. Another
	// program can stand in for sfnode if it takes "serve" and the flags, logs
	// "listening url=http://HOST:PORT", answers /v1/ids alike, and exits with 0 on SIGTERM.
	Program []string
	// StateHome, if set, outlasts a restart. Otherwise each process is on a new host.
	StateHome string
	// Process is the latest one, which has run since Started.
	Process *testbed.Process
	Started time.Time

	fleet    *Fleet
	flags    []string
	url      string
	client   *http.Client
	stopLoad func()

	mu    sync.Mutex
	stats Stats
}

// Start starts a process and its load. It returns once the process listens,
// which is before it has joined.
func (d *Daemon) Start(ctx context.Context) error {
	process, err := testbed.StartProcess(d.command())
	if err != nil {
		return err
	}
	d.Process, d.Started = process, time.Now()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	listening, err := testbed.AwaitListening(ctx, process)
	if err != nil {
		return err
	}
	d.url, d.client = listening.URL, &http.Client{Transport: &http.Transport{}, Timeout: patience}

	load, stop := context.WithCancel(context.WithoutCancel(ctx))
	var loading sync.WaitGroup
	loading.Go(func() { d.applyLoad(load) })
	d.stopLoad = func() {
		stop()
		loading.Wait()
		d.client.CloseIdleConnections()
	}
	return nil
}

func (d *Daemon) command() *exec.Cmd {
	config := d.fleet.config
	flags := []string{"serve", "--listen", "127.0.0.1:0", "--cluster", config.Cluster, "--name", d.Name}
	if config.StoreURL != nil {
		flags = append(flags, "--store", config.StoreURL(d.Network.Addrs()))
	} else {
		flags = append(flags, "--zk", d.Network.Addrs())
	}
	if config.Workers > 0 {
		flags = append(flags, "--workers", fmt.Sprintf("0-%d", config.Workers-1))
	}
	cmd := exec.Command(d.Program[0], slices.Concat(d.Program[1:], flags, d.flags)...)
	if cmd.Env = testbed.Environ(); d.StateHome != "" {
		cmd.Env = append(cmd.Env, "XDG_STATE_HOME="+d.StateHome)
	}
	return cmd
}

// Kill ends the process with SIGKILL, under load.
func (d *Daemon) Kill() {
	if d.Process != nil {
		d.Process.Kill()
	}
	if d.stopLoad != nil {
		d.stopLoad()
	}
}

// Stop ends the process with SIGTERM, under load, and demands exit code 0.
func (d *Daemon) Stop(ctx context.Context) error {
	defer d.Kill()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return d.Process.Stop(ctx)
}

// AwaitIDs waits until the load has drawn count more IDs from the daemon.
func (d *Daemon) AwaitIDs(ctx context.Context, count int64) error {
	want := d.Stats().IDs + count
	return d.Process.Await(ctx, func() error {
		if stats := d.Stats(); stats.IDs < want {
			return errors.Join(fmt.Errorf("%s is not issuing", d.Name), stats.LastError)
		}
		return nil
	})
}

// Alive fails if the process has ended.
func (d *Daemon) Alive() error {
	select {
	case <-d.Process.Done():
		return fmt.Errorf("%s has ended; its output:\n%s", d.Name, d.Process.Output())
	default:
		return nil
	}
}
