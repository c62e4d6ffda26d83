package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/sfnode/sfnode/integration/testbed"
)

// patience bounds a start or a request.
const patience = time.Minute

// server is a child process that answers HTTP.
type server struct {
	url     string
	process *testbed.Process
	proc    procfs.Proc
	client  *http.Client
	// startUp is the time from exec to the first 200 from /readyz.
	startUp time.Duration
}

// daemon starts the real sfnode binary, with its default settings but for flags.
func (l *lab) daemon(ctx context.Context, zkAddrs []string, flags ...string) (*server, error) {
	if l.sfnode == "" {
		var err error
		if l.sfnode, err = testbed.BuildSfnode(ctx, l.dir); err != nil {
			return nil, err
		}
	}
	return l.serve(ctx, l.sfnode, append([]string{"serve", "--zk", strings.Join(zkAddrs, ","), "--name", rand.Text()}, flags...)...)
}

// loneDaemon is daemon on a ZooKeeper server of its own.
func (l *lab) loneDaemon(ctx context.Context, flags ...string) (*server, error) {
	zkAddrs, err := l.zooKeeper(ctx)
	if err != nil {
		return nil, err
	}
	return l.daemon(ctx, zkAddrs, flags...)
}

// serve starts a program that takes --listen, and waits until it is ready.
func (l *lab) serve(ctx context.Context, program string, args ...string) (*server, error) {
	return l.serveOn(ctx, program, func(addr string) []string { return append(args, "--listen", addr) })
}

// serveOn is serve for a program that is told its address in another way.
func (l *lab) serveOn(ctx context.Context, program string, args func(addr string) []string) (*server, error) {
	addr, err := freeAddr()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program, args(addr)...)
	cmd.Env = append(testbed.Environ(), l.variables...)
	s := &server{url: "http://" + addr}
	s.keepAlive(callers)
	began := time.Now()
	if s.process, err = testbed.StartProcess(cmd); err != nil {
		return nil, err
	}
	l.hold(func() error { s.stop(); return nil })
	// testbed's own waits poll too seldom to time a start.
	for err := s.get(ctx, "/readyz"); err != nil; err = s.get(ctx, "/readyz") {
		select {
		case <-time.After(time.Millisecond):
			if ctx.Err() == nil && time.Since(began) < patience {
				continue
			}
		case <-s.process.Done():
		}
		return nil, fmt.Errorf("%s is not ready: %w; its output:\n%s", program, err, s.process.Output())
	}
	s.startUp = time.Since(began)
	s.proc, err = procfs.NewProc(cmd.Process.Pid)
	return s, err
}

func (s *server) keepAlive(connections int) {
	s.client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}, Timeout: patience}
}

func (s *server) stop() {
	s.client.CloseIdleConnections()
	s.process.Kill()
}

// get reads a whole reply, and fails unless it is a 200.
func (s *server) get(ctx context.Context, path string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url+path, nil)
	if err != nil {
		return err
	}
	reply, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s: %s", path, reply.Status, body)
	}
	return err
}

func (s *server) resident() (now, peak float64, err error) {
	status, err := s.proc.NewStatus()
	if err == nil && status.VmRSS == 0 {
		err = errors.New("the server has ended; its output:\n" + s.process.Output())
	}
	return float64(status.VmRSS), float64(status.VmHWM), err
}

// cpuSpent returns the seconds of user and system time that a process spends while work runs.
func cpuSpent(process procfs.Proc, work func() error) (float64, error) {
	before, beforeErr := process.Stat()
	err := work()
	after, afterErr := process.Stat()
	return after.CPUTime() - before.CPUTime(), errors.Join(err, beforeErr, afterErr)
}

// children returns the running programs of this name that this process started.
func children(name string, want int) ([]procfs.Proc, error) {
	all, err := procfs.AllProcs()
	found := slices.DeleteFunc(all, func(process procfs.Proc) bool {
		stat, err := process.Stat()
		return err != nil || stat.PPID != os.Getpid() || stat.Comm != name
	})
	if err == nil && len(found) != want {
		err = fmt.Errorf("found %d %s processes; want %d", len(found), name, want)
	}
	return found, err
}

func freeAddr() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}
