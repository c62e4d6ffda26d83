package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/segment"
)

// missesPerSecond bounds how often names that do not exist reach the store.
const missesPerSecond = 100

// catalog is the daemon's knowledge of one family of counters.
type catalog struct {
	Counters
	mode   Mode
	stores []*watchedStore
	listed *background[listing]
	// urgent stands in for InUse while more than maxSeries counters are in use.
	urgent atomic.Pointer[[]Counter]
	// open maps a name to its Issuer. It holds only names that exist, so that typos take up no memory.
	open sync.Map

	mu sync.Mutex
	// paidUntil moves on with each miss. Names are looked up while it is less than a second ahead.
	paidUntil time.Time
	// caseMatters is set once the store has refused another spelling of a name that it holds.
	caseMatters bool
}

// newCatalog returns nil for a mode that is turned off.
func newCatalog(mode Mode, counters Counters) *catalog {
	if counters == nil {
		return nil
	}
	c := &catalog{Counters: counters, mode: mode}
	c.listed = newBackground(c.list, func(listing) time.Duration { return 0 })
	for _, probe := range counters.Probes() {
		c.stores = append(c.stores, &watchedStore{Probe: probe})
	}
	return c
}

func (c *catalog) next(ctx context.Context, name string) (int64, error) {
	issuer, err := c.issuer(ctx, name)
	if err != nil {
		return 0, err
	}
	id, err := issuer.Next(ctx)
	return id, c.noteMiss(name, err)
}

func (c *catalog) fill(ctx context.Context, name string, ids []int64) error {
	issuer, err := c.issuer(ctx, name)
	if err != nil {
		return err
	}
	return c.noteMiss(name, issuer.Fill(ctx, ids))
}

func (c *catalog) issuer(ctx context.Context, name string) (Issuer, error) {
	if known, isOpen := c.open.Load(name); isOpen {
		return known.(Issuer), nil
	}
	if err := cmp.Or(segment.CheckName(name), c.mayLookUp(name)); err != nil {
		return nil, err
	}
	opened, err := c.Open(ctx, name)
	if err != nil {
		return nil, c.noteMiss(name, err)
	}
	first, raced := c.open.LoadOrStore(strings.Clone(name), opened)
	if raced {
		closeIssuer(opened)
	}
	return first.(Issuer), nil
}

func closeIssuer(issuer Issuer) {
	if closer, closes := issuer.(io.Closer); closes {
		_ = closer.Close()
	}
}

// mayLookUp answers from the last listing during a flood of unknown names.
func (c *catalog) mayLookUp(name string) error {
	c.mu.Lock()
	flooded, caseMatters := time.Until(c.paidUntil) >= time.Second, c.caseMatters
	c.mu.Unlock()
	if !flooded {
		return nil
	}
	switch listed := c.listed.latest().Value; {
	case listed.folded == nil:
		return fmt.Errorf("%w: too many requests name a counter that does not exist", ErrOverloaded)
	case !listed.has(name) && (caseMatters || !listed.hasOtherSpelling(name)):
		return fmt.Errorf("%v %q: %w in the last listing of the store; if it was just created, try again soon", c.mode, name, failure.NotFound)
	}
	return nil
}

// noteMiss charges for a lookup only once it has failed, so that counters that exist are never rationed.
func (c *catalog) noteMiss(name string, err error) error {
	if err != nil && errors.Is(err, failure.NotFound) && !errors.Is(err, failure.Rewound) {
		if gone, wasOpen := c.open.LoadAndDelete(name); wasOpen {
			closeIssuer(gone.(Issuer))
		}
		misspelt := c.listed.current().Value.hasOtherSpelling(name)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.caseMatters = c.caseMatters || misspelt
		// The cap lets new counters be found soon after a flood has ended.
		c.paidUntil = time.Now().Add(min(max(time.Until(c.paidUntil), 0)+time.Second/missesPerSecond, 2*time.Second))
		return fmt.Errorf("%w; check the name with `sfnode %v list`", err, c.mode)
	}
	return err
}
