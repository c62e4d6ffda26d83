package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sfnode/sfnode/internal/cause"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/segment"
)

const (
	// A key's counter is looked up again after keyLifetime. Until then a new counter goes unnoticed.
	keyLifetime = 5 * time.Second
	// keyRecheckTimeout is how long a store that is down may hold up a key that is known.
	keyRecheckTimeout = time.Second
	maxKnownKeys      = 10_000
	maxKeyBytes       = 512
)

// leafKeys remembers which counter each key of Leaf's route stands for.
type leafKeys struct {
	mu    sync.Mutex
	known map[LeafKey]knownKey
}

type knownKey struct {
	counter    string
	freshUntil time.Time
}

// LeafKey is one key of Leaf's route, in the three ways that it can be read.
type LeafKey struct {
	// Sent is such as order.item;v=1, Bare is then order.item, and Tag, which Leaf reads, is order.
	Sent, Bare, Tag string
}

// CounterOfLeafKey returns the name of the counter that key stands for.
func (s *Service) CounterOfLeafKey(ctx context.Context, key LeafKey) (string, error) {
	counters := s.catalogs[ModeSegment]
	if !s.config.LeafKeys && !s.config.BesideLeaf {
		key.Tag = key.Bare
	}
	if key.Sent == key.Tag || counters == nil {
		return key.Sent, nil
	}
	counter, fresh := s.leafKeys.recall(key)
	if fresh {
		return counter, nil
	}
	if counter != "" {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, keyRecheckTimeout)
		defer cancel()
	}
	chosen, err := s.choose(ctx, counters, key)
	if err != nil && counter != "" && Retryable(err) {
		return counter, nil // its buffer outlasts an outage
	}
	s.leafKeys.remember(key, chosen)
	if err != nil {
		return "", s.notIssued(ctx, ModeSegment, err)
	}
	return chosen, nil
}

func (s *Service) choose(ctx context.Context, counters *catalog, key LeafKey) (string, error) {
	names := []string{key.Sent, key.Bare}
	if s.config.LeafKeys {
		names = append(names, key.Tag)
	}
	chosen, err := counters.firstOf(ctx, slices.Compact(names))
	if err != nil || chosen == key.Tag || !s.config.BesideLeaf {
		return chosen, err
	}
	switch _, err := counters.issuer(ctx, key.Tag); {
	case err == nil:
		return "", fmt.Errorf("%w: counters %q and %q both exist, and Leaf draws this key from the first; "+
			"to mean one of them, send its name with a slash at the end", failure.Refused, key.Tag, chosen)
	case !isNoCounter(err):
		return "", err
	}
	return chosen, nil
}

// firstOf returns the first name that is a counter's. It passes over no name that is known to have been one.
func (c *catalog) firstOf(ctx context.Context, names []string) (string, error) {
	var firstErr error
	for i, name := range names {
		_, err := c.issuer(ctx, name)
		if err == nil {
			for _, passed := range names[:i] {
				if err := c.Counters.(*Segments).checkNeverUsed(ctx, passed); err != nil {
					return "", err
				}
			}
			return name, nil
		}
		if !isNoCounter(err) {
			return "", err
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return "", firstErr
}

// checkNeverUsed asks the stores themselves, since a listing has neither deleted nor vanished counters.
func (s *Segments) checkNeverUsed(ctx context.Context, name string) error {
	if isName := segment.CheckName(name) == nil; !isName {
		return nil
	}
	if _, err := s.Open(ctx, name); err != nil && !isNoCounter(err) {
		return err
	}
	if err := s.Source.WitnessErr(); err != nil {
		return fmt.Errorf("%w: only the witness can tell whether %q was ever a counter: %s", failure.Unavailable, name, err.Error())
	}
	for _, store := range s.Stores {
		if _, err := store.Read(ctx, name); err == nil {
			return fmt.Errorf("counter %q: %w: it was deleted or is spelled otherwise, and no other counter may stand in for it", name, segment.ErrNotFound)
		} else if !isNoCounter(err) {
			return err
		}
	}
	return nil
}

// isNoCounter is false for a counter that vanished, whose callers must not be led to another.
func isNoCounter(err error) bool {
	return cause.Of(err) == cause.NotFound || cause.Of(err) == cause.BadRequest
}

// recall leaves a stale key to one caller, and the others go on with what is known.
func (k *leafKeys) recall(key LeafKey) (counter string, fresh bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	known, found := k.known[key]
	if fresh = time.Now().Before(known.freshUntil); found && !fresh {
		k.known[key] = knownKey{known.counter, time.Now().Add(keyLifetime)}
	}
	return known.counter, fresh
}

// remember forgets the key if counter is empty.
func (k *leafKeys) remember(key LeafKey, counter string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.known == nil || len(k.known) >= maxKnownKeys {
		k.known = map[LeafKey]knownKey{}
	}
	if counter == "" || len(key.Sent) > maxKeyBytes {
		delete(k.known, key)
	} else {
		k.known[key] = knownKey{counter, time.Now().Add(keyLifetime)}
	}
}
