package redis

import (
	"context"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/sfnode/sfnode/lease"
)

const wayOut = "or accept that IDs may repeat, with --accept-unsafe-redis (in Go, AcceptUnsafe)"

// setting is a question to the server, and the safe answer.
type setting struct {
	name  string
	safe  string
	reply *redis.MapStringStringCmd
}

type settings []setting

// askSettings asks one at a time, as Redis 6 takes no more.
func askSettings(ctx context.Context, pipeline redis.Pipeliner) settings {
	asked := settings{
		{name: "appendonly", safe: "yes"},
		{name: "appendfsync", safe: "always"},
		{name: "no-appendfsync-on-rewrite", safe: "no"},
		{name: "maxmemory-policy", safe: "noeviction"},
	}
	for i := range asked {
		asked[i].reply = pipeline.ConfigGet(ctx, asked[i].name)
	}
	return asked
}

func (asked settings) check(s *server) error {
	var flaws []string
	for _, setting := range asked {
		values, err := setting.reply.Result()
		if redis.IsLoadingError(err) || redis.HasErrorPrefix(err, "BUSY") {
			return err
		}
		if err != nil {
			return fmt.Errorf("%w: cannot check that %v keeps its writes (%w); allow CONFIG GET, %s", lease.ErrRefused, s, err, wayOut)
		}
		// The volatile policies evict only keys with an expiry, and ours have none.
		if value := values[setting.name]; value != setting.safe && !strings.HasPrefix(value, "volatile-") {
			flaws = append(flaws, fmt.Sprintf("%s is %q, want %q", setting.name, value, setting.safe))
		}
	}
	if flaws != nil {
		return fmt.Errorf("%w: %v can forget writes: %s; change that, %s", lease.ErrRefused, s, strings.Join(flaws, "; "), wayOut)
	}
	return nil
}
