package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"os"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/hashicorp/go-hclog"
	"golang.org/x/sync/errgroup"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/gate"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/httpapi"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/redisapi"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/internal/credentials"
)

// connectionBytes is the memory to allow for a connection: a busy one, with its share of the rest of the daemon.
const connectionBytes = 64 << 10

// listeners are the open ports, with what guards them.
type listeners struct {
	config      Network
	http, redis *net.TCPListener
	tls         *tls.Config
	token       gate.Token
}

func listen(config Network, loopbackOnly bool, watcher *credentials.Watcher, log hclog.Logger) (*listeners, error) {
	token, tokenErr := watchToken(config.Token, watcher, log)
	l := &listeners{config: config, token: token}
	var tlsErr error
	if config.TLS != (credentials.TLS{}) {
		l.tls, tlsErr = watcher.TLS(config.TLS, "--tls")
	}
	err := errors.Join(tokenErr, tlsErr)
	if err == nil {
		l.http, err = bind("listen", config.HTTP, loopbackOnly)
	}
	if err == nil && config.Redis != "" {
		if l.redis, err = bind("redis-listen", config.Redis, loopbackOnly); err != nil {
			l.close()
		}
	}
	return l, err
}

// close is for a daemon that never got to serve: each server closes its own listener.
func (l *listeners) close() {
	_ = l.http.Close()
	if l.redis != nil {
		_ = l.redis.Close()
	}
}

// bind keeps a daemon whose --zk was forgotten from serving other hosts.
func bind(flag, address string, loopbackOnly bool) (*net.TCPListener, error) {
	if address == "" {
		return nil, fmt.Errorf("--%s is empty; want host:port or :port", flag)
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--%s is %q; want host:port or :port (%w)", flag, address, err)
	}
	if loopbackOnly && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("--%s %s reaches beyond loopback, but with no --zk or --store IDs are unique on this host only; "+
			"add one of them, or --standalone if no other host or container issues these IDs", flag, address)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", flag, err)
	}
	return listener, nil
}

// serve starts the servers as tasks, which drain and end once ctx does.
func (l *listeners) serve(ctx context.Context, tasks *errgroup.Group, issuer *service.Service, version string, log hclog.Logger) {
	most := min(gate.Affordable(l.config.MaxConnections), l.affordableInMemory(log))
	if most < l.config.MaxConnections {
		log.Warn("the limit on open files or on memory allows fewer connections than --max-connections", "allowed", most)
	}
	limit := gate.NewLimit(most, issuer.Metrics(), log)
	open := func(listener *net.TCPListener, scheme string) net.Listener {
		log.Info("listening", "url", l.url(scheme, listener))
		if l.tls == nil {
			return limit.Guard(listener)
		}
		return tls.NewListener(limit.Guard(listener), l.tls)
	}
	httpListener := open(l.http, "http")
	httpServer := &httpapi.Server{
		Service: issuer, Token: l.token, IdleTimeout: l.config.IdleTimeout, Log: log,
		PlainLoopback: l.tls == nil && l.http.Addr().(*net.TCPAddr).IP.IsLoopback(),
	}
	tasks.Go(func() error { return httpServer.Serve(ctx, httpListener) })
	if l.redis != nil {
		redisListener := open(l.redis, "redis")
		server := &redisapi.Server{Service: issuer, Token: l.token, IdleTimeout: l.config.IdleTimeout, Version: version}
		tasks.Go(func() error { return server.Serve(ctx, redisListener) })
	}
}

// affordableInMemory also has the garbage collector keep to the limit of the container, or to GOMEMLIMIT.
func (l *listeners) affordableInMemory(log hclog.Logger) int {
	limit, err := memlimit.Set()
	if err != nil {
		log.Debug("no memory limit is known", "error", err)
	}
	each := int64(connectionBytes)
	if l.tls != nil {
		each *= 2
	}
	return int(min(max(limit/each, 1), math.MaxInt32))
}

func (l *listeners) url(scheme string, listener net.Listener) string {
	if l.tls != nil {
		scheme += "s"
	}
	return scheme + "://" + listener.Addr().String()
}

// advertised puts the host name in place of a wildcard address.
func (l *listeners) advertised() string {
	address := l.http.Addr().String()
	host, port, _ := net.SplitHostPort(address)
	if name, err := os.Hostname(); err == nil && net.ParseIP(host).IsUnspecified() {
		return net.JoinHostPort(name, port)
	}
	return address
}
