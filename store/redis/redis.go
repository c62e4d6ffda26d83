// Package redis keeps worker IDs ([Store]) and segment counters ([Counters]) in
// Redis, through the caller's go-redis client. Redis Cluster is not supported.
//
// As it comes, Redis forgets acknowledged writes, and that repeats IDs. Every
// call therefore checks the server's settings, and is refused unless they are
// "appendonly yes", "appendfsync always", "no-appendfsync-on-rewrite no" and a
// maxmemory-policy that spares keys with no expiry.
package redis

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/store/internal/remote"
)

// Option changes a default of [NewStore] or [NewCounters].
type Option func(*server)

// DefaultPrefix starts every key.
const DefaultPrefix = "sfnode:"

// WithPrefix replaces [DefaultPrefix].
func WithPrefix(prefix string) Option { return func(s *server) { s.prefix = prefix } }

// AcceptUnsafe skips the check of the server's settings. If the server then
// forgets a write, IDs can repeat.
func AcceptUnsafe() Option { return func(s *server) { s.acceptUnsafe = true } }

type server struct {
	client       *redis.Client
	prefix       string
	acceptUnsafe bool
	rewrites     rewriteGuard
}

func newServer(client *redis.Client, options []Option) (*server, error) {
	if client == nil {
		return nil, fmt.Errorf("%w: the Redis client is nil", lease.ErrRefused)
	}
	s := &server{client: client, prefix: DefaultPrefix}
	for _, option := range options {
		if option != nil {
			option(s)
		}
	}
	return s, nil
}

func (s *server) String() string {
	options, scheme := s.client.Options(), "redis"
	if options.TLSConfig != nil {
		scheme = "rediss"
	}
	return fmt.Sprintf("%s://%s/%d", scheme, options.Addr, options.DB)
}

// Address tells this store from others in a journal. It is empty behind Sentinel, where go-redis names no server.
func (s *server) Address() string {
	if options := s.client.Options(); strings.ContainsAny(options.Addr, ":/") {
		return fmt.Sprintf("redis://%s/%d %s", strings.ToLower(options.Addr), options.DB, s.prefix)
	}
	return ""
}

// sentOnce keeps the client from sending a command again after a lost reply. A
// write that took effect would then be reported as a conflict.
type sentOnce struct{ redis.Cmder }

func (sentOnce) NoRetry() bool { return true }

// do sends command with the questions about the settings behind it, in one round
// trip on one connection. So the answers come from the very process that ran the
// command, even if the server was restarted or replaced a moment before.
func do[Command redis.Cmder](ctx context.Context, s *server, command Command) (Command, error) {
	return remote.Call(ctx, func() (Command, error) {
		pipeline := s.client.Pipeline()
		if err := pipeline.Process(ctx, sentOnce{command}); err != nil {
			return command, err
		}
		var settings settings
		var rewrite rewriteState
		if !s.acceptUnsafe {
			settings, rewrite = askSettings(ctx, pipeline), askRewriteState(ctx, pipeline)
		}
		// A reply that is an error is judged below, with its own command.
		if _, err := pipeline.Exec(ctx); err != nil && !isReply(err) {
			return command, explain(err)
		}
		if err := command.Err(); err != nil && !errors.Is(err, redis.Nil) {
			return command, explain(err)
		}
		if s.acceptUnsafe {
			return command, nil
		}
		if err := settings.check(s); err != nil {
			s.rewrites.forget()
			return command, err
		}
		return command, s.rewrites.check(s, rewrite)
	})
}

// eval always sends the script's text, as a restarted server knows no digests.
// Arguments and results are strings: Lua's numbers are floats, exact to 53 bits.
func (s *server) eval(ctx context.Context, script string, keys []string, args ...string) ([]string, error) {
	words := []any{"eval", script, len(keys)}
	for _, word := range append(keys[:len(keys):len(keys)], args...) {
		words = append(words, word)
	}
	reply, err := do(ctx, s, redis.NewStringSliceCmd(ctx, words...))
	if err != nil {
		return nil, err
	}
	return reply.Val(), nil
}

func isReply(err error) bool {
	_, is := errors.AsType[redis.Error](err)
	return is
}

// explain tells a refusal from an outage. LOADING, READONLY and OOM pass with time.
func explain(err error) error {
	if !isReply(err) {
		return remote.ExplainTLS(err)
	}
	for _, sign := range []string{
		"NOAUTH", "WRONGPASS", "NOPERM", "DENIED", "ERR AUTH", "unauthenticated", "executing the script can't", "ACL failure",
		"WRONGTYPE", "not an integer", "unknown command", "DB index is out of range",
		"MOVED", "CROSSSLOT", "not allowed in cluster mode",
	} {
		if strings.Contains(err.Error(), sign) {
			return fmt.Errorf("%w: %w", lease.ErrRefused, err)
		}
	}
	return err
}
