package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/gate"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/httpapi"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/redisapi"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
)

// networkFlags say how callers reach the daemon.
type networkFlags struct {
	http, redis      string
	cert, key        string
	token, tokenFile string
	maxConnections   int
	idleTimeout      time.Duration
}

func (n *networkFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&n.http, "listen", "127.0.0.1:8080", "HTTP `address`")
	flags.StringVar(&n.redis, "redis-listen", "", "also speak the Redis protocol on this `address`")
	flags.StringVar(&n.cert, "tls-cert", "", "PEM `file` of the certificate; turns TLS on for both protocols")
	flags.StringVar(&n.key, "tls-key", "", "PEM `file` of the certificate's key")
	flags.StringVar(&n.token, "token", "", "`secret` that callers must send, as a bearer token or a Redis password")
	flags.StringVar(&n.tokenFile, "token-file", "", "`file` that holds the token")
	flags.IntVar(&n.maxConnections, "max-connections", 16384, "refuse connections beyond this many, over both protocols")
	flags.DurationVar(&n.idleTimeout, "idle-timeout", 5*time.Minute, "close a connection that is idle for this long")
	refuseEmpty(flags, "tls-cert", "tls-key", "token", "token-file")
}

// doors are the open listeners, with what guards them.
type doors struct {
	flags       *networkFlags
	http, redis *net.TCPListener
	tls         *tls.Config
	token       gate.Token
}

func (n *networkFlags) listen(held *resources, loopbackOnly bool) (*doors, error) {
	if n.maxConnections < 1 || n.idleTimeout < time.Second {
		return nil, fmt.Errorf("--max-connections is %d and --idle-timeout is %v; want at least 1 and 1s", n.maxConnections, n.idleTimeout)
	}
	token, tokenErr := secret("token", n.token, n.tokenFile)
	certificates, certErr := keyPair("tls", n.cert, n.key)
	httpAddress, httpErr := resolve("listen", n.http, loopbackOnly)
	var redisAddress *net.TCPAddr
	var redisErr error
	if n.redis != "" {
		redisAddress, redisErr = resolve("redis-listen", n.redis, loopbackOnly)
	}
	err := errors.Join(tokenErr, certErr, httpErr, redisErr)
	if err != nil {
		return nil, err
	}
	d := &doors{flags: n, token: gate.NewToken(token)}
	if certificates != nil {
		d.tls = &tls.Config{MinVersion: tls.VersionTLS12, Certificates: certificates}
	}
	if d.http, err = bind(held, "listen", httpAddress); err == nil && redisAddress != nil {
		d.redis, err = bind(held, "redis-listen", redisAddress)
	}
	return d, err
}

// resolve keeps a daemon whose --zk was forgotten from serving other hosts.
func resolve(flag, address string, loopbackOnly bool) (*net.TCPAddr, error) {
	if address == "" {
		return nil, fmt.Errorf("--%s is empty; want host:port or :port", flag)
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--%s is %q; want host:port or :port (%w)", flag, address, err)
	}
	if loopbackOnly && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("--%s %s reaches beyond loopback, but with no --zk or --store IDs are unique on this host only; "+
			"add one of them, or --standalone if no other host issues these IDs", flag, address)
	}
	return resolved, nil
}

func bind(held *resources, flag string, address *net.TCPAddr) (*net.TCPListener, error) {
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", flag, err)
	}
	held.add(func() error {
		_ = listener.Close() // its server has closed it already, if it got to run
		return nil
	})
	return listener, nil
}

// serve starts the servers as tasks, which drain and end once ctx does.
func (d *doors) serve(ctx context.Context, tasks *errgroup.Group, issuer *service.Service, log hclog.Logger) {
	most := gate.Affordable(d.flags.maxConnections)
	if most < d.flags.maxConnections {
		log.Warn("the limit on open files allows fewer connections than --max-connections", "allowed", most)
	}
	limit := gate.NewLimit(most, issuer.Metrics())
	open := func(listener *net.TCPListener, scheme, refusal string) net.Listener {
		if d.tls == nil {
			log.Info("listening", "url", scheme+"://"+listener.Addr().String())
			return limit.Guard(listener, refusal)
		}
		log.Info("listening", "url", scheme+"s://"+listener.Addr().String())
		return tls.NewListener(limit.Guard(listener, ""), d.tls) // a handshake costs too much to spend on a refusal
	}
	httpListener := open(d.http, "http", httpapi.Refusal)
	tasks.Go(func() error {
		return httpapi.Serve(ctx, httpListener, httpapi.NewHandler(issuer, d.token), d.flags.idleTimeout, log)
	})
	if d.redis != nil {
		redisListener := open(d.redis, "redis", redisapi.Refusal)
		server := &redisapi.Server{Service: issuer, Token: d.token, IdleTimeout: d.flags.idleTimeout, Version: version(), Log: log}
		tasks.Go(func() error { return server.Serve(ctx, redisListener) })
	}
}

// advertised puts the host name in place of a wildcard address.
func (d *doors) advertised() string {
	address := d.http.Addr().String()
	host, port, _ := net.SplitHostPort(address)
	if name, err := os.Hostname(); err == nil && net.ParseIP(host).IsUnspecified() {
		return net.JoinHostPort(name, port)
	}
	return address
}
