package etcd_test

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/sfnode/sfnode/store/etcd"
)

// By itself, gRPC would take over 10 minutes for so many dials.
func TestAClientWithDefaultSettingsKeepsDiallingThroughAnOutage(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{listener.Addr().String()}, Logger: zap.NewNop()})
	require.NoError(t, err)
	defer client.Close()
	store, err := etcd.NewStore(client)
	require.NoError(t, err)

	ctx, enough := context.WithTimeout(t.Context(), 2*time.Minute)
	go func() {
		defer enough()
		for range 16 {
			if conn, err := listener.Accept(); err == nil {
				_ = conn.Close()
			}
		}
	}()
	_, err = store.Get(ctx, "default")
	require.Error(t, err)
	require.ErrorIs(t, ctx.Err(), context.Canceled)
}
