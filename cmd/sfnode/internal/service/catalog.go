package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sfnode/sfnode/internal/cause"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/segment"
)

// missesPerSecond bounds how often names that do not exist reach the store.
const missesPerSecond = 100

// catalog is the daemon's knowledge of one family of counters.
type catalog struct {
	Counters
	mode   Mode
	listed *background[listing]
	// urgent stands in for InUse while more than maxSeries counters are in use.
	urgent atomic.Pointer[[]Counter]
	// open maps a name to its Issuer. It holds only names that exist, so that typos take up no memory.
	open sync.Map

	mu sync.Mutex
	// paidUntil moves on with each miss. Names are looked up while it is less than a second ahead.
	paidUntil time.Time
}

// newCatalog returns nil for a mode that is turned off.
func newCatalog(mode Mode, counters Counters) *catalog {
	if counters == nil {
		return nil
	}
	c := &catalog{Counters: counters, mode: mode}
	c.listed = newBackground(c.list, nil)
	return c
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
	c.open.Store(strings.Clone(name), opened)
	return opened, nil
}

// mayLookUp answers from the last listing during a flood of unknown names.
func (c *catalog) mayLookUp(name string) error {
	c.mu.Lock()
	flooded := time.Until(c.paidUntil) >= time.Second
	c.mu.Unlock()
	if !flooded {
		return nil
	}
	switch listed := c.listed.latest(); {
	case listed.At.IsZero():
		return fmt.Errorf("%w: too many requests name a counter that does not exist", cause.ErrOverloaded)
	case !listed.Value.has(name):
		return fmt.Errorf("%v %q: %w in the last listing of the store; if it was just created, try again soon", c.mode, name, failure.NotFound)
	}
	return nil
}

// noteMiss charges for a lookup only once it has failed, so that counters that exist are never rationed.
func (c *catalog) noteMiss(name string, err error) error {
	if err != nil && c != nil && errors.Is(err, failure.NotFound) && !errors.Is(err, failure.Rewound) {
		c.open.Delete(name)
		c.mu.Lock()
		defer c.mu.Unlock()
		// The cap lets new counters be found soon after a flood has ended.
		c.paidUntil = time.Now().Add(min(max(time.Until(c.paidUntil), 0)+time.Second/missesPerSecond, 2*time.Second))
		return fmt.Errorf("%w; check the name with `sfnode %v list`", err, c.mode)
	}
	return err
}
