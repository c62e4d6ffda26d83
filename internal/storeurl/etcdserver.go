package storeurl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/lease"
)

// probeKey lies among the counters, and need not exist.
const probeKey = ".counters/sfnode-probe"

type etcdServer struct {
	client *clientv3.Client
	target address
	leases lease.Store
}

func (s etcdServer) String() string { return s.target.location() }
func (s etcdServer) prefix() string { return cmp.Or(s.target.parameters["prefix"], "/sfnode/") }

// Version also fails for a member that answers but cannot serve, as it has no leader or no space.
func (s etcdServer) Version(ctx context.Context) (string, error) {
	if _, err := s.leases.Get(ctx, probeKey); failure.IsOutage(err) {
		return "", err
	}
	status, err := etcdserverpb.NewMaintenanceClient(s.client.ActiveConnection()).Status(ctx, &etcdserverpb.StatusRequest{})
	switch err = rpctypes.Error(err); {
	case errors.Is(err, rpctypes.ErrPermissionDenied):
		return "", fmt.Errorf("%w its version: %w", ErrUntold, err)
	case len(status.GetErrors()) > 0:
		return "", fmt.Errorf("it cannot serve: %s", strings.Join(status.GetErrors(), "; "))
	}
	return "etcd " + status.GetVersion(), err
}

// CheckRights relies on etcd's checking both branches of a transaction before it takes one.
func (s etcdServer) CheckRights(ctx context.Context, use Use) (err error) {
	if use.Records != "" {
		err = tryWrite(ctx, s.leases, use.Records)
	}
	if err == nil && use.Counters {
		err = tryWrite(ctx, s.leases, probeKey)
	}
	return err
}

func (etcdServer) Durability(context.Context, Use) ([]string, error) {
	return nil, fmt.Errorf("%w whether it runs with --unsafe-no-fsync", ErrUntold)
}

func (s etcdServer) Keys(ctx context.Context) (keys []string, err error) {
	reply, err := s.client.Get(ctx, s.prefix(), clientv3.WithPrefix(), clientv3.WithKeysOnly())
	if err != nil {
		return nil, err
	}
	for _, pair := range reply.Kvs {
		if key := strings.TrimPrefix(string(pair.Key), s.prefix()); !strings.Contains(key, "/") {
			keys = append(keys, key)
		}
	}
	return keys, nil
}
