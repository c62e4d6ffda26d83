package redis

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/sfnode/sfnode/segment"
)

// In each script KEYS[1] is the counter, and KEYS[2] the hash of its step and
// shape. KEYS[3] is the index. A script returns the value, the step and the shape, or one word that says why not.
const (
	ifPresent = `
if redis.call('EXISTS', KEYS[1]) == 0 then return {'absent'} end`
	report = `
local about = redis.call('HMGET', KEYS[2], 'step', 'shape')
return {redis.call('GET', KEYS[1]), about[1] or '', about[2] or ''}`

	createScript = `
if redis.call('EXISTS', KEYS[1]) == 1 then return {'exists'} end
redis.call('HSET', KEYS[2], 'step', ARGV[2], 'shape', '')
redis.call('SET', KEYS[1], ARGV[1])` + addToIndex + report

	// The key is one below Next, so the largest int64 is one too many.
	advanceScript = ifPresent + `
local sum = redis.pcall('INCRBY', KEYS[1], ARGV[1])
if type(sum) == 'table' then
	if string.find(sum.err, 'overflow') then return {'exhausted'} end
	return sum
end
if redis.call('GET', KEYS[1]) == '9223372036854775807' then
	redis.call('INCRBY', KEYS[1], '-' .. ARGV[1])
	return {'exhausted'}
end` + addToIndex + report

	removeScript = `
redis.call('DEL', KEYS[1], KEYS[2])
redis.call('HDEL', KEYS[3], KEYS[1])
return {'absent'}`

	stepScript = ifPresent + `
redis.call('HSET', KEYS[2], 'step', ARGV[1])` + addToIndex + report

	reshapeScript = ifPresent + `
if (redis.call('HGET', KEYS[2], 'shape') or '') == ARGV[1] then
	redis.call('HSET', KEYS[2], 'shape', ARGV[2])
end` + addToIndex + report
)

var errNotInteger = errors.New("its value or its step is not an integer")

// Counters keeps each segment counter in a key that holds the last value handed
// out, so other programs may INCR it too. A key that is missing is never made
// again but by Create. Counters is safe for concurrent use.
type Counters struct{ *server }

var _ segment.Store = (*Counters)(nil)

// NewCounters does no I/O. The caller closes client.
func NewCounters(client *redis.Client, options ...Option) (*Counters, error) {
	server, err := newServer(client, options)
	if err != nil {
		return nil, err
	}
	return &Counters{server: server}, nil
}

// String names the server and the keys.
func (c *Counters) String() string { return fmt.Sprintf("%v %s*", c.server, c.key("")) }

// Create makes the counter's keys.
func (c *Counters) Create(ctx context.Context, name string, start, step int64) error {
	// A server's verdict comes with the reply. Asking first leaves nothing on one that is refused.
	if _, err := c.Read(ctx, name); err != nil && !errors.Is(err, segment.ErrNotFound) {
		return err
	}
	_, err := c.run(ctx, createScript, name, strconv.FormatInt(start-1, 10), strconv.FormatInt(step, 10))
	return err
}

// Read returns the counter.
func (c *Counters) Read(ctx context.Context, name string) (segment.Record, error) {
	return c.run(ctx, ifPresent+report, name)
}

// Advance is INCRBY on a key that exists.
func (c *Counters) Advance(ctx context.Context, name string, amount int64) (segment.Record, error) {
	return c.run(ctx, advanceScript, name, strconv.FormatInt(amount, 10))
}

// Reshape sets the shape if it is old.
func (c *Counters) Reshape(ctx context.Context, name, old, shape string) (segment.Record, error) {
	return c.run(ctx, reshapeScript, name, old, shape)
}

// Remove is for the counter of an old period.
func (c *Counters) Remove(ctx context.Context, name string) error {
	if _, err := c.run(ctx, removeScript, name); !errors.Is(err, segment.ErrNotFound) {
		return err
	}
	return nil
}

// SetStep changes the counter's step.
func (c *Counters) SetStep(ctx context.Context, name string, step int64) error {
	_, err := c.run(ctx, stepScript, name, strconv.FormatInt(step, 10))
	return err
}

// List returns every counter. In a database with over 100,000 keys, one that was
// made by hand since the first List appears once it has been used.
func (c *Counters) List(ctx context.Context) ([]segment.Record, error) {
	names, err := c.names(ctx, c.key(""))
	if err != nil {
		return nil, err
	}
	var records []segment.Record
	for _, name := range names {
		record, err := c.Read(ctx, name)
		if errors.Is(err, errNotInteger) {
			record, err = segment.Record{Name: name, Damage: err}, nil
		}
		if err == nil {
			records = append(records, record)
		} else if !errors.Is(err, segment.ErrNotFound) {
			return nil, err
		}
	}
	return records, nil
}

func (c *Counters) key(name string) string { return c.prefix + "counter:" + name }

func (c *Counters) run(ctx context.Context, script, name string, args ...string) (segment.Record, error) {
	reply, err := c.eval(ctx, script, []string{c.key(name), c.prefix + "counter-info:" + name, c.index()}, args...)
	switch {
	case err != nil:
		return segment.Record{}, err
	case len(reply) == 3:
		return c.parse(name, reply[0], reply[1], reply[2])
	case slices.Contains(reply, "absent"):
		return segment.Record{}, segment.ErrNotFound
	case slices.Contains(reply, "exists"):
		return segment.Record{}, segment.ErrExists
	case slices.Contains(reply, "exhausted"):
		return segment.Record{}, segment.ErrExhausted
	}
	return segment.Record{}, fmt.Errorf("%v gave the unexpected reply %q", c.server, reply)
}

func (c *Counters) parse(name, value, step, shape string) (segment.Record, error) {
	record := segment.Record{Name: name, Step: segment.DefaultStep, Shape: shape}
	last, err := strconv.ParseInt(value, 10, 64)
	if err == nil && step != "" {
		record.Step, err = strconv.ParseInt(step, 10, 64)
	}
	if err != nil {
		return segment.Record{}, fmt.Errorf("%w: key %q at %v is damaged: %w", segment.ErrRefused, c.key(name), c.server, errNotInteger)
	}
	record.Next = min(last, math.MaxInt64-1) + 1 // another program's INCR may have gone to the very end
	return record, nil
}
