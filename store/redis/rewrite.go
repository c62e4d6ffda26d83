package redis

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
)

// rewriteGuard keeps a server from being used before its first append-only file
// is written. After CONFIG SET appendonly yes the settings look safe at once, but
// a crash loses everything until that rewrite has ended.
//
// Redis does not say whether a rewrite is the first. So during any rewrite, a
// server is used only if the same process was seen safe before it.
type rewriteGuard struct{ safeRun atomic.Pointer[string] }

// rewriteState is the questions that the guard needs answered.
type rewriteState struct{ server, persistence *redis.InfoCmd }

func askRewriteState(ctx context.Context, pipeline redis.Pipeliner) rewriteState {
	state := rewriteState{redis.NewInfoCmd(ctx, "info", "server"), redis.NewInfoCmd(ctx, "info", "persistence")}
	_ = pipeline.Process(ctx, state.server) // a pipeline only queues
	_ = pipeline.Process(ctx, state.persistence)
	return state
}

// check passes a server that hides INFO, as some services and users do.
func (g *rewriteGuard) check(s *server, state rewriteState) error {
	run := state.server.Item("Server", "run_id")
	isSet := func(field string) bool { return state.persistence.Item("Persistence", field) == "1" }
	if !isSet("aof_rewrite_in_progress") && !isSet("aof_rewrite_scheduled") {
		g.safeRun.Store(&run)
		return nil
	}
	if safe := g.safeRun.Load(); safe != nil && *safe == run {
		return nil
	}
	return fmt.Errorf("%v is writing its append-only file, perhaps for the first time; it can be used when that has ended", s)
}

func (g *rewriteGuard) forget() { g.safeRun.Store(nil) }
