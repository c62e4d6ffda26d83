package daemon

import (
	"context"
	"errors"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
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

// run repeats check until its store answers.
func (s startChecks) run(ctx context.Context, check func(context.Context) error) error {
	if err := failure.Retry(ctx, failure.Unavailable, check); ctx.Err() == nil {
		return s.endFor(err)
	}
	return nil
}

// refusalOf finds a wrong password at the start, and not at the first request.
func refusalOf(poll service.Poll) error {
	if failure.IsAnswer(poll.Err) && !errors.Is(poll.Err, failure.Refused) {
		return nil
	}
	return poll.Err
}
