package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"slices"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/hashicorp/go-hclog"
	"golang.org/x/sync/errgroup"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/credentials"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/gate"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/httpapi"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/redisapi"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
)

// connectionBytes is the memory to allow for a connection: a busy one, with its share of the rest of the daemon.
const connectionBytes = 64 << 10

// listenFlags has the flags of the ports, for HTTP and then for the Redis protocol.
var listenFlags = [...]string{"--listen", "--redis-listen"}

// listeners are the ports, in the order of listenFlags, with what guards them.
type listeners struct {
	config Network
	open   []*net.TCPListener
	tls    *tls.Config
	token  gate.Token
}

// listen reads the secrets, and opens the ports.
func (c Config) listen(parts backend.Parts, log hclog.Logger) (*listeners, error) {
	token, tokenErr := watchToken(c.Network.Token, c.Backend.Watcher, log)
	l := &listeners{config: c.Network, token: token}
	var tlsErr error
	if c.Network.TLS != (credentials.TLS{}) {
		l.tls, tlsErr = c.Backend.Watcher.TLS(c.Network.TLS, "--tls")
	}
	if err := errors.Join(tokenErr, tlsErr); err != nil {
		return nil, err
	}
	if c.Network.HTTP == "" {
		return nil, errors.New("--listen is empty; want host:port or :port")
	}
	for i, address := range slices.DeleteFunc([]string{c.Network.HTTP, c.Network.Redis}, func(address string) bool { return address == "" }) {
		listener, err := c.bind(listenFlags[i], address, parts)
		if err != nil {
			l.close()
			return nil, err
		}
		l.open = append(l.open, listener)
	}
	return l, nil
}

// bind keeps a daemon whose --zk was forgotten from serving other hosts.
func (c Config) bind(flag, address string, parts backend.Parts) (*net.TCPListener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s is %q; want host:port or :port (%w)", flag, address, err)
	case c.Backend.UsesDirectory(parts) && !c.Standalone && !resolved.IP.IsLoopback():
		return nil, fmt.Errorf("%s %s reaches beyond loopback, but with no --zk or --store IDs are unique on this host only; "+
			"add one of them, or --standalone if no other host or container issues these IDs", flag, address)
	case parts.Inspect != nil: // a running daemon may have the real port, and one that is starting must find it free
		resolved.Port = 0
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return listener, nil
}

// close is for a daemon that never got to serve: each server closes its own listener.
func (l *listeners) close() {
	for _, listener := range l.open {
		_ = listener.Close()
	}
}

// serve starts the servers as tasks, which drain and end once ctx does.
func (l *listeners) serve(ctx context.Context, tasks *errgroup.Group, issuer *service.Service, version string, log hclog.Logger) {
	most := min(gate.Affordable(l.config.MaxConnections), l.affordableInMemory(log))
	if most < l.config.MaxConnections {
		log.Warn("the limit on open files or on memory allows fewer connections than --max-connections", "allowed", most)
	}
	limit := &gate.Limit{Most: int64(most), Log: log}
	issuer.Expose(func(out service.Scrape) {
		out.Set("connections", "Open client connections.", float64(limit.Open.Load()))
		out.Set("connections_limit", "The most client connections allowed.", float64(most))
		out.Set("connections_refused_total", "Connections that came at the limit. Only a probe is answered on those.", float64(limit.Refused.Load()))
	})
	open := func(listener *net.TCPListener, scheme string) net.Listener {
		log.Info("listening", "url", l.url(scheme, listener))
		if l.tls == nil {
			return limit.Guard(listener)
		}
		return tls.NewListener(limit.Guard(listener), l.tls)
	}
	httpListener := open(l.open[0], "http")
	httpServer := &httpapi.Server{
		Service: issuer, Token: l.token, IdleTimeout: l.config.IdleTimeout, Log: log,
		PlainLoopback: l.tls == nil && l.open[0].Addr().(*net.TCPAddr).IP.IsLoopback(),
	}
	tasks.Go(func() error { return httpServer.Serve(ctx, httpListener) })
	if len(l.open) > 1 {
		redisListener := open(l.open[1], "redis")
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
	address := l.open[0].Addr().String()
	host, port, _ := net.SplitHostPort(address)
	if name, err := os.Hostname(); err == nil && net.ParseIP(host).IsUnspecified() {
		return net.JoinHostPort(name, port)
	}
	return address
}
