package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sfnode/sfnode/integration/testbed"
)

const (
	// callers is the number of connections in a busy trial.
	callers = 64
	// layoutCap is the most IDs a second that the default layout allows a node.
	layoutCap = 4096 * 1000
	stateHome = "XDG_STATE_HOME"
)

// lab holds what one group of rows has started, until the group ends.
type lab struct {
	rounds int
	// dir is for programs and reports, and lasts for the whole run.
	dir     string
	sfnode  string // the binary, once built
	hasJMH  bool
	closers []func() error
}

func (l *lab) hold(closer func() error) { l.closers = append(l.closers, closer) }

func (l *lab) close() (err error) {
	for _, closer := range slices.Backward(l.closers) {
		err = errors.Join(err, closer())
	}
	l.closers = nil
	return err
}

func (l *lab) zooKeeper(ctx context.Context) (*testbed.ZooKeeper, error) {
	server, err := testbed.StartZooKeeper(ctx, testbed.ZKConfig{Backend: testbed.Local})
	if err == nil {
		l.hold(server.Close)
	}
	return server, err
}

func pause(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
