package etcd

import (
	"context"
	"errors"
	"io"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/lease"
)

const (
	// patience is the wait for each copy of a request that is still unanswered.
	patience = 200 * time.Millisecond
	// verdictWait is the wait for the other copies of a write, once one has met a conflict.
	verdictWait = time.Second
)

var (
	errSilent = errors.New("no member of etcd has answered")
	// errUnsure is a conflict that may have been with another copy of the same write.
	errUnsure = errors.New("a member of etcd did not answer a write, which may have happened")
)

// ask sends request, which must be harmless to repeat, until a member answers it.
// The client takes the members in turn, and one that is cut off from its peers is
// silent at first, and then says that it has no leader.
func ask[Reply any](ctx context.Context, client *clientv3.Client, request func(context.Context) (Reply, error)) (none Reply, cause error) {
	type outcome struct {
		reply Reply
		err   error
	}
	ctx, cancel := context.WithCancel(clientv3.WithRequireLeader(ctx))
	defer cancel()
	outcomes, next := make(chan outcome), time.NewTimer(0)
	defer next.Stop()
	redial := time.NewTicker(patience)
	defer redial.Stop()
	// open counts the copies that may yet take effect, or may have done so.
	for open, failures, conflict := 0, 0, false; ; {
		select {
		case <-next.C:
			if conflict {
				return none, errUnsure
			}
			open++
			next.Reset(time.Duration(open) * patience)
			go func() {
				reply, err := request(ctx)
				select {
				case outcomes <- outcome{reply, err}:
				case <-ctx.Done():
				}
			}()
		case <-redial.C:
			// gRPC's pause between dials grows to 2 min, in which this node could not report a loss of data.
			if conn := client.ActiveConnection(); conn != nil && conn.GetState() == connectivity.TransientFailure {
				conn.ResetConnectBackoff()
			}
		case got := <-outcomes:
			switch cause = got.err; {
			case errors.Is(cause, lease.ErrConflict):
				open, conflict = open-1, true
				next.Reset(verdictWait)
			case !anotherMayServe(cause):
				return got.reply, explain(cause)
			case errors.Is(cause, rpctypes.ErrNoLeader): // turned away untouched
				open--
				fallthrough
			default:
				if failures++; !conflict {
					next.Reset(failure.Pause(failures/2) / 4)
				}
			}
			if conflict && open == 0 {
				return none, lease.ErrConflict
			}
		case <-ctx.Done():
			if conflict {
				cause = errUnsure
			}
			return none, failure.GaveUp(ctx, errSilent, cause)
		}
	}
}

// anotherMayServe knows io.EOF as the end of a keep-alive's stream that a member has turned away.
func anotherMayServe(err error) bool {
	answer, is := errors.AsType[rpctypes.EtcdError](err)
	return is && answer.Code() == codes.Unavailable || errors.Is(err, io.EOF)
}
