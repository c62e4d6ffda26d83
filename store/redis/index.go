package redis

import (
	"context"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// Redis finds keys only by going through all of them, which takes seconds in a
// database that a cache shares. So every write names its key in a hash, the index.
const (
	// addToIndex is for a script that has written KEYS[1], and whose last key is the index.
	addToIndex = `
if not redis.call('HGET', KEYS[#KEYS], KEYS[1]) then redis.call('HSET', KEYS[#KEYS], KEYS[1], '') end`
	fillIndexScript = `
for _, key in ipairs(ARGV) do redis.call('HSET', KEYS[1], key, '') end
return {}`

	pageSize = 10_000
	// A database of up to this many pages is scanned each time, which also finds the keys that others have made.
	smallPages = 10
)

func (s *server) index() string { return s.prefix + "index" }

// names returns what follows prefix in our keys, some of which may be gone. The
// index is complete for a prefix once it names the prefix itself.
func (s *server) names(ctx context.Context, prefix string) (names []string, err error) {
	keys, _, err := s.scan(ctx, prefix, "hscan", s.index())
	if err == nil && !slices.Contains(keys, prefix) {
		var pages int
		if keys, pages, err = s.scan(ctx, prefix, "scan"); pages > smallPages {
			// A user who may only read has to scan again.
			_, _ = s.eval(ctx, fillIndexScript, []string{s.index()}, append(keys, prefix)...)
		}
	}
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		if name := strings.TrimPrefix(key, prefix); name != "" {
			names = append(names, name)
		}
	}
	return names, err
}

// scan runs SCAN, or HSCAN and its key, to the end. An item may come more than once.
func (s *server) scan(ctx context.Context, prefix string, command ...any) (found []string, pages int, err error) {
	pattern := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace(prefix) + "*"
	for cursor := uint64(0); pages == 0 || cursor != 0; pages++ {
		words := slices.Concat(command, []any{cursor, "match", pattern, "count", pageSize})
		reply, err := do(ctx, s, redis.NewScanCmd(ctx, nil, words...))
		if err != nil {
			return nil, 0, err
		}
		var page []string
		page, cursor = reply.Val()
		found = append(found, page...)
	}
	return found, pages, nil
}
