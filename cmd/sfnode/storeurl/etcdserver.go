package storeurl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/sfnode/sfnode/internal/failure"
	etcdstore "github.com/sfnode/sfnode/store/etcd"
)

// probeKey lies among the counters, and need not exist.
const probeKey = ".counters/sfnode-probe"

// maxRevisions take from 200 MB to 1 GB, of a default quota of 2 GiB.
const maxRevisions = 1_000_000

type etcdServer struct {
	*etcdstore.Store
	client *clientv3.Client
	location
	prefix string
}

// Version also fails for a cluster that answers but cannot serve, as it has no leader or no space.
func (s etcdServer) Version(ctx context.Context) (string, error) {
	if _, err := s.Get(ctx, probeKey); failure.IsOutage(err) {
		return "", err
	}
	status, err := etcdserverpb.NewMaintenanceClient(s.client.ActiveConnection()).Status(ctx, &etcdserverpb.StatusRequest{})
	// The read has shown that some member has a leader.
	alarms := slices.DeleteFunc(status.GetErrors(), func(text string) bool { return text == rpctypes.ErrNoLeader.Error() })
	switch err = rpctypes.Error(err); {
	case errors.Is(err, rpctypes.ErrPermissionDenied):
		return "", fmt.Errorf("%w its version: %w", ErrUntold, err)
	case len(alarms) > 0:
		return "", fmt.Errorf("it cannot serve: %s", strings.Join(alarms, "; "))
	}
	return "etcd " + status.GetVersion(), err
}

// CheckRights relies on etcd's checking both branches of a transaction before it takes one.
func (s etcdServer) CheckRights(ctx context.Context, use Use) (err error) {
	if use.Records != "" {
		err = tryWrite(ctx, s.Store, use.Records)
	}
	if err == nil && use.Counters {
		err = tryWrite(ctx, s.Store, probeKey)
	}
	return err
}

func (etcdServer) Durability(context.Context, Use) ([]string, error) {
	return nil, fmt.Errorf("%w whether it runs with --unsafe-no-fsync", ErrUntold)
}

// Growth asks for an old revision, as etcd does not tell its settings.
func (s etcdServer) Growth(ctx context.Context) (risk string, err error) {
	key := s.prefix + probeKey
	now, err := s.client.Get(ctx, key)
	if err != nil {
		return "", err
	}
	old := max(now.Header.Revision-maxRevisions, 1)
	if _, err = s.client.Get(ctx, key, clientv3.WithRev(old)); errors.Is(err, rpctypes.ErrCompacted) {
		return "", nil
	}
	return fmt.Sprintf("it has not compacted its last %d revisions, and takes no writes once it is full", now.Header.Revision-old), err
}
