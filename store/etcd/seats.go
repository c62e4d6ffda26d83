package etcd

import (
	"context"
	"encoding/json"
	"errors"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/sfnode/sfnode/lease"
)

// seatSeconds is the time to live of a member's etcd lease. It outlasts two missed heartbeats.
const seatSeconds = 10

type seat struct {
	lease.Member
	Worker int `json:"worker"`
}

// Hold keeps the member's lease alive, or puts its key back under a new one. The
// keep-alive rides on the heartbeat, so a node that has stopped beating drops out.
func (s *Store) Hold(ctx context.Context, cluster string, member lease.Member, worker int) error {
	value, err := json.Marshal(seat{Member: member, Worker: worker})
	if err != nil {
		return err
	}
	client, key := s.client, s.seatKey(cluster, member.Token)
	reply, err := s.do(ctx, clientv3.OpGet(key))
	if err != nil {
		return err
	}
	if held := reply.Get().Kvs; len(held) == 1 && string(held[0].Value) == string(value) {
		_, err := ask(ctx, client, func(ctx context.Context) (*clientv3.LeaseKeepAliveResponse, error) {
			return client.KeepAliveOnce(ctx, clientv3.LeaseID(held[0].Lease))
		})
		if !errors.Is(err, rpctypes.ErrLeaseNotFound) {
			return err
		}
	}
	granted, err := ask(ctx, client, func(ctx context.Context) (*clientv3.LeaseGrantResponse, error) { return client.Grant(ctx, seatSeconds) })
	if err == nil {
		_, err = s.do(ctx, clientv3.OpPut(key, string(value), clientv3.WithLease(granted.ID)))
	}
	return err
}

// Leave deletes the member's key. Its lease runs out by itself.
func (s *Store) Leave(ctx context.Context, cluster, token string) error {
	_, err := s.do(ctx, clientv3.OpDelete(s.seatKey(cluster, token)))
	return err
}

// Seats lists the live members. It passes over keys that name no worker ID.
func (s *Store) Seats(ctx context.Context, cluster string) ([]lease.Seat, error) {
	entries, err := s.List(ctx, cluster+"/members")
	var seats []lease.Seat
	for token, entry := range entries {
		if held := (seat{Worker: -1}); json.Unmarshal(entry.Value, &held) == nil && held.Worker >= 0 {
			seats = append(seats, lease.Seat{Token: token, Number: int64(held.Worker)})
		}
	}
	return seats, err
}

func (s *Store) seatKey(cluster, token string) string {
	return s.prefix + cluster + "/members/" + token
}
