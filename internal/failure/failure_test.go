package failure_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sfnode/sfnode/internal/failure"
)

func TestWordingsMatchOnlyTheirOwnMeaning(t *testing.T) {
	meanings := []*failure.Sentinel{
		failure.Unavailable, failure.Closed, failure.Refused, failure.NotFound, failure.Exists, failure.Exhausted,
		failure.Rewound, failure.Invalid, failure.Permanent("same"), failure.Permanent("same"), failure.Temporary("same"),
	}
	for _, got := range meanings {
		for _, target := range meanings {
			want := got == target || got == failure.Invalid && target == failure.Refused
			for _, err := range []error{got, fmt.Errorf("x: %w", got.Worded("one"))} {
				if errors.Is(err, target) != want || errors.Is(err, target.Worded("another")) != want {
					t.Errorf("%v (%v) matches %v: want %v", err, got, target, want)
				}
			}
		}
	}
}

func TestWhatCanBeRetried(t *testing.T) {
	for _, test := range []struct {
		err               error
		outage, retryable bool
	}{
		{io.EOF, true, true},
		{failure.Unavailable.Worded("down"), true, true},
		{failure.Closed, false, true},
		{failure.Temporary("full"), false, true},
		{failure.Invalid, false, false},
		{errors.Join(io.EOF, failure.Rewound.Worded("back")), false, false},
		{errors.Join(failure.Unavailable, failure.Refused), false, true},
	} {
		if failure.IsOutage(test.err) != test.outage || failure.IsAnswer(test.err) == test.outage || failure.Retryable(test.err) != test.retryable {
			t.Errorf("%v: want outage %v and retryable %v", test.err, test.outage, test.retryable)
		}
	}
}

func TestRetryStopsAtAnAnswerOrTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		results := []error{io.EOF, io.EOF, failure.NotFound, nil}
		err := failure.Retry(t.Context(), failure.Unavailable, func(context.Context) (err error) {
			err, results = results[0], results[1:]
			return err
		})
		if !errors.Is(err, failure.NotFound) || len(results) != 1 {
			t.Errorf("got %v with %d results left", err, len(results))
		}

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		tries := 0
		err = failure.Retry(ctx, failure.Unavailable, func(ctx context.Context) error {
			if tries++; tries == 1 {
				return io.EOF
			}
			<-ctx.Done()
			return ctx.Err()
		})
		if !errors.Is(err, failure.Unavailable) || !errors.Is(err, io.EOF) || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v; want the sentinel, the cause and the deadline", err)
		}
	})
}
