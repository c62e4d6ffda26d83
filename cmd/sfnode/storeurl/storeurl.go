// Package storeurl opens the store that a URL names. It is the only importer of
// the SQL drivers.
//
// Opening reads the files that the URL names, and never waits for the server. No
// error, log line or location holds the password.
package storeurl

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/credentials"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/segment"
)

// Options apply to every kind of store.
type Options struct {
	// Logger gets what the drivers would print. It may be nil.
	Logger hclog.Logger
	// AcceptUnsafeRedis allows a Redis that may forget writes, or will not say.
	AcceptUnsafeRedis bool
	// Watcher keeps the client certificate current. It may be nil.
	Watcher *credentials.Watcher
	// OnTLS, if set, may look at the TLS settings and add to them before their first use.
	OnTLS func(location string, settings *tls.Config)
}

// Stores are both kinds of store on one client.
type Stores struct {
	Leases   lease.Store
	Counters segment.Store
	Close    func() error
	Server   Server
}

// system is what a scheme stands for.
type system struct {
	defaultPort string
	manyHosts   bool
	// parameters are those beyond the common ones.
	parameters []string
	open       func(address, Options) (Stores, error)
}

func systemOf(scheme string) (system, bool) {
	switch scheme {
	case "mysql":
		return system{defaultPort: "3306", parameters: []string{"table"}, open: openMySQL}, true
	case "postgres", "postgresql":
		return system{defaultPort: "5432", parameters: append(libpqParameters(), "table"), open: openPostgres}, true
	case "redis", "rediss":
		return system{defaultPort: "6379", parameters: []string{"prefix"}, open: openRedis}, true
	case "etcd":
		return system{defaultPort: "2379", manyHosts: true, parameters: []string{"prefix"}, open: openEtcd}, true
	}
	return system{}, false
}

// Open opens the store at url. Its errors wrap [lease.ErrRefused].
func Open(url string, options Options) (Stores, error) {
	options.Logger = cmp.Or(options.Logger, hclog.NewNullLogger())
	var opened Stores
	target, err := parse(url)
	if err == nil {
		opened, err = target.system.open(target, options)
	}
	if err != nil {
		if opened.Close != nil {
			err = errors.Join(err, opened.Close())
		}
		return Stores{}, fmt.Errorf("%w: bad store URL: %w", lease.ErrRefused, err)
	}
	return opened, nil
}
