package service

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/failure"
)

const (
	probeInterval = 2 * time.Second
	probeTimeout  = 5 * time.Second
)

// Probe tells whether a store answers, from the poll that its counters make anyway.
type Probe struct {
	Address string
	read    func(context.Context) error
}

// Ask returns nil if the store answers within 5 s. Its error names the store, once.
func (p Probe) Ask(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	switch err := p.read(ctx); {
	case err == nil || errors.Is(err, failure.NotFound):
		return nil
	case strings.Contains(err.Error(), p.Address):
		return err
	default:
		return fmt.Errorf("%s: %w", p.Address, err)
	}
}

type watchedStore struct {
	Probe
	last atomic.Pointer[error]
}

// err is the result of the last probe.
func (w *watchedStore) err() error {
	if last := w.last.Load(); last != nil {
		return *last
	}
	return errNotReadYet
}

func (w *watchedStore) watch(ctx context.Context, log hclog.Logger) {
	for failures := 0; ; {
		err := w.Ask(ctx)
		if ctx.Err() != nil {
			return
		}
		w.last.Store(&err)
		pause := probeInterval
		if err != nil {
			if failures++; failures == 1 {
				log.Warn("cannot read the counters' store; requests will try again", "error", err)
			}
			pause = failure.Pause(failures)
		} else if failures > 0 {
			log.Info("the counters' store answers again", "store", hclog.Quote(w.Address))
			failures = 0
		}
		if !failure.Sleep(ctx, pause) {
			return
		}
	}
}

// firstFailure returns nil if every store answers.
func (c *catalog) firstFailure() error {
	for _, store := range c.stores {
		if err := store.err(); err != nil {
			return err
		}
	}
	return nil
}
