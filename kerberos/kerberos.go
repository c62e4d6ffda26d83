// Package kerberos logs in to ZooKeeper with Kerberos, from a keytab or a ticket
// cache. It is a package of its own because it brings several modules with it.
//
// Give the result of [New] to node.WithZKKerberos or sequencezk.WithZKKerberos,
// or put it in the Config of package coordinator or store/zk.
package kerberos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/sfnode/sfnode/internal/zkclient"
)

const (
	// expiryMargin is how long a ticket must still last for a login to begin.
	expiryMargin = time.Second
	// failurePause keeps a node that reconnects in a loop from hammering the KDC.
	failurePause = time.Second
	// maxRetryPause is the longest wait after a failed renewal.
	maxRetryPause = time.Minute
)

// Config says how to log in. The zero value uses the ticket cache that kinit fills.
type Config struct {
	// Keytab is a file. Without one, the login comes from TicketCache.
	Keytab string
	// Principal is such as sfnode/host1@EXAMPLE.COM; the realm may be left out.
	// The default is the only principal in the keytab or the ticket cache.
	Principal string
	// TicketCache is a file: by default $KRB5CCNAME, default_ccache_name or /tmp/krb5cc_UID.
	TicketCache string
	// ServerPrincipal is zookeeper/_HOST by default. _HOST stands for each server's name.
	ServerPrincipal string
	// Krb5Conf is a list of files: by default $KRB5_CONFIG or /etc/krb5.conf.
	Krb5Conf string
}

// Login holds tickets, and may be shared by many connections. They renew its
// tickets while they are open, so it needs no closing. Only sfnode calls its methods.
type Login = zkclient.Kerberos

// New checks the files, and waits for no server. They are read again for each
// new ticket, so a keytab or a ticket cache may be replaced at any time.
func New(config Config) (Login, error) {
	if config.Keytab != "" && config.TicketCache != "" {
		return nil, errors.New("Kerberos: give a keytab or a ticket cache, not both")
	}
	config.ServerPrincipal = cmp.Or(config.ServerPrincipal, "zookeeper")
	if _, err := readIdentity(config); err != nil {
		return nil, fmt.Errorf("Kerberos: %w", err)
	}
	return &login{config: config, turn: make(chan struct{}, 1), tickets: map[string]ticket{}, failures: map[string]failure{}}, nil
}

type login struct {
	config Config

	mu      sync.Mutex
	tickets map[string]ticket // by host

	// turn lets one caller at a time ask the KDC, and use the fields below.
	turn     chan struct{}
	failures map[string]failure // by host
	// renewed is the ticket cache's granting ticket as last renewed. The file is never written.
	renewed ticket
}

type failure struct {
	err error
	at  time.Time
}

func (l *login) Prepare(ctx context.Context, host string) (*zkclient.Exchange, error) {
	t, err := l.ticketFor(ctx, host, ticket.usable)
	if err != nil {
		return nil, err
	}
	return t.exchange(func() { // the server may have a new key
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.tickets, host)
	})
}

func (l *login) Renew(ctx context.Context, host string) (time.Duration, error) {
	t, err := l.ticketFor(ctx, host, ticket.young)
	switch {
	case err == nil:
		return max(time.Until(t.halfLife()), failurePause), nil
	case t.usable():
		return min(max(time.Until(t.end)/4, failurePause), maxRetryPause), err
	}
	return maxRetryPause, err
}

func (l *login) held(host string) ticket {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.tickets[host]
}

// ticketFor asks the KDC unless the ticket that it holds will do. With an error it returns that ticket.
func (l *login) ticketFor(ctx context.Context, host string, willDo func(ticket) bool) (ticket, error) {
	if t := l.held(host); willDo(t) {
		return t, nil
	}
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return ticket{}, ctx.Err()
	}
	old := l.held(host)
	if willDo(old) {
		return old, nil
	}
	if last := l.failures[host]; time.Since(last.at) < failurePause {
		return old, last.err
	}
	fresh, err := l.fetch(ctx, host)
	if err != nil {
		if ctx.Err() == nil {
			l.failures[host] = failure{err, time.Now()}
		}
		return old, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tickets[host] = fresh
	return fresh, nil
}
