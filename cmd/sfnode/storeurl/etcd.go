package storeurl

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/metadata"

	"github.com/sfnode/sfnode/internal/counter"
	etcdstore "github.com/sfnode/sfnode/store/etcd"
)

func openEtcd(target address, options Options) (Stores, error) {
	tlsConfig, err := target.tlsConfig(options)
	switch {
	case err != nil:
		return Stores{}, err
	case target.path != "":
		return Stores{}, errors.New("etcd:// takes no path; to move the keys, add ?prefix=/other/")
	case (target.user == "") != (target.password == ""):
		return Stores{}, errors.New("give both a user and a password, or neither")
	}
	// gRPC's own pause between tries to connect grows to 2 min, which can outlast a reservation.
	// Even one of 1 s would leave a running node no time to report a loss while a new one listens.
	reconnect := backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: counter.RetryEvery * time.Millisecond}
	login := &etcdLogin{user: target.user, password: target.password}
	client, err := clientv3.New(clientv3.Config{
		Endpoints: target.hosts, TLS: tlsConfig,
		Logger:            zap.NewNop(), // it logs only what it also returns
		MaxUnaryRetries:   uint(len(target.hosts)) + 1,
		DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: dialTimeout,
		DialOptions: []grpc.DialOption{
			grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: dialTimeout}),
			grpc.WithChainUnaryInterceptor(failFast, login.unary),
			grpc.WithChainStreamInterceptor(login.stream),
			grpc.WithAuthority(target.parameters["tls-server-name"]), // gRPC overwrites the one in tlsConfig
		},
	})
	if err != nil {
		return Stores{}, err
	}
	prefix := cmp.Or(target.parameters["prefix"], etcdstore.DefaultPrefix)
	leases, leasesErr := etcdstore.NewStore(client, etcdstore.WithPrefix(prefix))
	counters, countersErr := etcdstore.NewCounters(client, etcdstore.WithPrefix(prefix))
	return Stores{leases, counters, client.Close, etcdServer{leases, client, target.location(), prefix}}, cmp.Or(leasesErr, countersErr)
}

// failFast makes a call say why no server can be reached. The client would wait
// out the deadline and report only that, for a wrong certificate too.
func failFast(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	return invoke(ctx, method, request, reply, conn, append(options[:len(options):len(options)], grpc.WaitForReady(false))...)
}

// etcdLogin logs in at the first call. Given the password, the client would do
// so as it is made, and could not be made while etcd is down.
type etcdLogin struct {
	user, password string
	token          atomic.Pointer[string]
}

func (l *etcdLogin) unary(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if _, loggingIn := request.(*etcdserverpb.AuthenticateRequest); loggingIn || l.user == "" {
		return invoke(ctx, method, request, reply, conn, options...)
	}
	if l.token.Load() != nil {
		if err := invoke(l.signed(ctx), method, request, reply, conn, options...); !wantsNewToken(err) {
			return err
		}
	}
	granted, err := etcdserverpb.NewAuthClient(conn).Authenticate(ctx, &etcdserverpb.AuthenticateRequest{Name: l.user, Password: l.password})
	if err != nil && !errors.Is(rpctypes.Error(err), rpctypes.ErrAuthNotEnabled) {
		return err
	}
	l.token.Store(new(granted.GetToken()))
	return invoke(l.signed(ctx), method, request, reply, conn, options...)
}

// stream serves the keep-alive, which always follows a call that has renewed the token.
func (l *etcdLogin) stream(ctx context.Context, kind *grpc.StreamDesc, conn *grpc.ClientConn, method string, start grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	return start(l.signed(ctx), kind, conn, method, options...)
}

func (l *etcdLogin) signed(ctx context.Context) context.Context {
	if token := l.token.Load(); token != nil && *token != "" {
		return metadata.AppendToOutgoingContext(ctx, rpctypes.TokenFieldNameGRPC, *token)
	}
	return ctx
}

// wantsNewToken reports a request that etcd turned away untouched, so that it is safe to send again.
func wantsNewToken(err error) bool {
	err = rpctypes.Error(err)
	return errors.Is(err, rpctypes.ErrInvalidAuthToken) || errors.Is(err, rpctypes.ErrAuthOldRevision) || errors.Is(err, rpctypes.ErrUserEmpty)
}
