package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/cmd/sfnode/storeurl"
	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/pathname"
)

const durabilityAdvice = `change the server's settings; see "Durability" in docs/reference/stores.md`

// startStoreChecks returns the checks that the cluster's store answers, and that all stores do.
func (e *exam) startStoreChecks() (home, all []*check) {
	switch {
	case e.stores.Session != nil:
		home = append(home, e.startZooKeeperChecks())
	case e.stores.Directory != "":
		home = append(home, e.startDirectoryChecks())
	}
	all = append(all, home...)
	for _, server := range e.stores.Servers {
		reached := e.startServerChecks(server)
		if all = append(all, reached); server.HasCluster {
			home = append(home, reached)
		}
	}
	return home, all
}

// writtenKeys are the topmost records that the daemon writes in the cluster's store.
func (e *exam) writtenKeys() (keys []string) {
	config := e.config.Backend
	if !e.config.NoSnowflake {
		keys = append(keys, pathname.Escape(config.Cluster))
	}
	if !e.config.NoSegments && config.HasWitness() {
		keys = append(keys, counterstore.WitnessRoot(config.Cluster))
	}
	return keys
}

func (e *exam) startServerChecks(server backend.Server) (reached *check) {
	use := storeurl.Use{Counters: server.HasCounters}
	if keys := e.writtenKeys(); server.HasCluster && len(keys) > 0 {
		use.Records = keys[0]
	}
	where := server.String()
	var version string
	var versionErr error
	reached = e.start("store", where, func(ctx context.Context) findings {
		return reach(ctx, func(ctx context.Context) error {
			if version, versionErr = server.Version(ctx); errors.Is(versionErr, storeurl.ErrUntold) {
				return nil
			}
			return versionErr
		})
	})
	e.start("version", where, func(context.Context) findings {
		if versionErr != nil {
			return unanswered(versionErr, "")
		}
		return passed("%s", version)
	}, reached)
	rights := e.start("credentials", where, func(ctx context.Context) findings {
		if err := server.CheckRights(ctx, use); err != nil {
			return unanswered(err, "name the primary server, and give the user the rights in docs/reference/stores.md")
		}
		return passed("this user may write")
	}, reached)
	e.start("durability", where, func(ctx context.Context) findings {
		if rights.wait().failed() { // the store checks a server on the way to a write
			return found(Unknown, `not checked, because of the result of "credentials"`, "correct that first")
		}
		return e.checkDurability(ctx, server, use)
	}, reached)
	if growing, grows := server.Server.(storeurl.Growing); grows {
		e.start("compaction", where, func(ctx context.Context) findings { return judgeGrowth(growing.Growth(ctx)) }, reached)
	}
	return reached
}

func judgeGrowth(risk string, err error) findings {
	const advice = "start each member with --auto-compaction-retention=1h"
	switch {
	case err != nil:
		return unanswered(err, advice)
	case risk != "":
		return found(Warning, risk, advice)
	}
	return passed("it drops old revisions")
}

func reach(ctx context.Context, ask func(context.Context) error) findings {
	ctx, cancel := context.WithTimeout(ctx, reachTime)
	defer cancel()
	err := ask(ctx)
	if err == nil {
		return passed("it answers")
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("no answer within %v: %w", reachTime, err)
	}
	return found(Failure, err.Error(), "check the address, the credentials and TLS, and that the server is healthy")
}

func (e *exam) checkDurability(ctx context.Context, server storeurl.Server, use storeurl.Use) findings {
	risks, err := server.Durability(ctx, use)
	switch {
	case failure.IsAnswer(err) && e.config.Backend.AcceptUnsafeRedis && strings.HasPrefix(server.String(), "redis"):
		return found(Warning, "--accept-unsafe-redis overrides this: "+err.Error(), durabilityAdvice)
	case err != nil:
		return unanswered(err, durabilityAdvice)
	case len(risks) > 0:
		return found(Warning, "it can lose writes when its host fails: "+strings.Join(risks, "; "), durabilityAdvice)
	}
	return passed("its settings put each write on disk before the answer")
}
