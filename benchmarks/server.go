package main

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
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
}

// daemon starts the real sfnode binary, with its default settings but for flags, on a
// ZooKeeper server of its own. It has the counter "orders", with its first range.
func (l *lab) daemon(ctx context.Context, flags ...string) (s *server, err error) {
	if l.sfnode == "" {
		if l.sfnode, err = testbed.BuildSfnode(ctx, l.dir); err != nil {
			return nil, err
		}
	}
	zooKeeper, err := l.zooKeeper(ctx)
	if err != nil {
		return nil, err
	}
	s, err = l.serve(ctx, l.sfnode, func(addr string) []string {
		return append([]string{"serve", "--zk", zooKeeper.Addr(), "--listen", addr}, flags...)
	})
	if err != nil {
		return nil, err
	}
	if _, err = execute(ctx, l.sfnode, "segment", "create", "orders", "--zk", zooKeeper.Addr()); err != nil {
		return nil, err
	}
	return s, s.await(ctx, leafSegmentRoute)
}

// serve starts a program on a free address, and waits until it is ready.
func (l *lab) serve(ctx context.Context, program string, args func(addr string) []string) (*server, error) {
	addr, err := freeAddr()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program, args(addr)...)
	cmd.Env = append(testbed.Environ(), stateHome+"="+os.Getenv(stateHome))
	s := &server{url: "http://" + addr}
	if s.process, err = testbed.StartProcess(cmd); err != nil {
		return nil, err
	}
	l.hold(func() error { s.process.Kill(); return nil })
	if s.proc, err = procfs.NewProc(cmd.Process.Pid); err != nil {
		return nil, err
	}
	return s, s.await(ctx, "/readyz")
}

func (s *server) await(ctx context.Context, path string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return s.process.Await(ctx, func() error { return s.get(ctx, path) })
}

// get fails unless the reply is a 200.
func (s *server) get(ctx context.Context, path string) error {
	conn, err := dialHTTP(ctx, s.url+path)
	if err != nil {
		return err
	}
	return conn.Close()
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

func freeAddr() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}
