package daemon

import (
	"context"
	"errors"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/failure"
)

// startChecks judges the checks that need a store. They run beside the listeners, so one can fail late.
type startChecks struct {
	issuer *service.Service
	log    hclog.Logger
}

// endFor returns the error of a check if it may end the daemon, which is only before the first ID.
func (s startChecks) endFor(err error) error {
	if err == nil || s.issuer.GiveUp() {
		return err
	}
	s.log.Error("a check for the start failed; staying up, since IDs have been issued", "error", err)
	return nil
}

// refusalOf finds a wrong password at the start, and not at the first request.
func refusalOf(ctx context.Context, probe service.Probe) error {
	if err := probe.Ask(ctx); errors.Is(err, failure.Refused) {
		return err
	}
	return nil
}

// absenceOf finds a mistyped address, where the daemon would be ready and have nothing to serve.
func absenceOf(ctx context.Context, stores *backend.Backend) error {
	err := failure.Retry(ctx, failure.Unavailable, func(ctx context.Context) error {
		_, err := stores.Cluster(ctx, cluster.Expectation{NoCreate: true})
		return err
	})
	if ctx.Err() != nil {
		return nil
	}
	return err
}
