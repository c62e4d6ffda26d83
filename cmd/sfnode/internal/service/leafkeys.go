package service

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/sfnode/sfnode/internal/failure"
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
	known map[[2]string]knownKey
}

type knownKey struct {
	counter    string
	freshUntil time.Time
}

// CounterOfLeafKey chooses between the key as it was sent and the tag that Leaf
// reads from it, such as order.item and order.
func (s *Service) CounterOfLeafKey(ctx context.Context, key, tag string) (string, error) {
	counters := s.catalogs[ModeSegment]
	if key == tag || counters == nil {
		return key, nil
	}
	names := [2]string{key, tag}
	counter, fresh := s.leafKeys.recall(names)
	if fresh {
		return counter, nil
	}
	if counter != "" {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, keyRecheckTimeout)
		defer cancel()
	}
	chosen, err := counters.choose(ctx, key, tag, s.config.BesideLeaf)
	if err != nil && counter != "" && Retryable(err) {
		return counter, nil // its buffer outlasts an outage
	}
	s.leafKeys.remember(names, chosen)
	if err != nil {
		return "", s.notIssued(ctx, ModeSegment, err)
	}
	return chosen, nil
}

func (c *catalog) choose(ctx context.Context, key, tag string, besideLeaf bool) (string, error) {
	_, keyErr := c.issuer(ctx, key)
	if keyErr == nil && !besideLeaf {
		return key, nil
	}
	if keyErr != nil && !isNoCounter(keyErr) {
		return "", keyErr
	}
	switch _, tagErr := c.issuer(ctx, tag); {
	case keyErr != nil && tagErr == nil:
		return tag, nil
	case keyErr == nil && tagErr == nil:
		return "", fmt.Errorf("%w: counters %q and %q both exist, and Leaf draws this key from the first; "+
			"to mean one of them, send its name with a slash at the end", failure.Refused, tag, key)
	case !isNoCounter(tagErr):
		return "", tagErr
	case keyErr != nil:
		return "", keyErr
	}
	return key, nil
}

// isNoCounter is false for a counter that vanished, whose callers must not be led to another.
func isNoCounter(err error) bool { return Cause(err) == CauseNotFound || Cause(err) == CauseBadRequest }

// recall leaves a stale key to one caller, and the others go on with what is known.
func (k *leafKeys) recall(names [2]string) (counter string, fresh bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	known, found := k.known[names]
	if fresh = time.Now().Before(known.freshUntil); found && !fresh {
		k.known[cloned(names)] = knownKey{known.counter, time.Now().Add(keyLifetime)}
	}
	return known.counter, fresh
}

// remember forgets the key if counter is empty.
func (k *leafKeys) remember(names [2]string, counter string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.known == nil || len(k.known) >= maxKnownKeys {
		k.known = map[[2]string]knownKey{}
	}
	if counter == "" || len(names[0]) > maxKeyBytes {
		delete(k.known, names)
	} else {
		k.known[cloned(names)] = knownKey{strings.Clone(counter), time.Now().Add(keyLifetime)}
	}
}

// cloned lets go of the request that the names are part of.
func cloned(names [2]string) [2]string {
	return [2]string{strings.Clone(names[0]), strings.Clone(names[1])}
}
