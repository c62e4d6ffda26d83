// Package stores_test runs the SQL, Redis and etcd stores against real servers.
package stores_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/sfnode/sfnode/cmd/sfnode/storeurl"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/segment"
)

const (
	// secret is the part of every password that no encoding changes.
	secret   = "hunter2"
	password = secret + "@/?#%:+ é"
)

// system is a kind of server, with one instance for the tests that do it no harm.
type system struct {
	name  string
	start func(context.Context, testbed.ServerConfig) (*testbed.Server, error)

	once   sync.Once
	shared *testbed.Server
	err    error
}

var (
	mariaDB     = &system{name: "mariadb", start: testbed.StartMariaDB}
	postgres    = &system{name: "postgres", start: testbed.StartPostgres}
	redisSystem = &system{name: "redis", start: testbed.StartRedis}
	etcdSystem  = &system{name: "etcd", start: testbed.StartEtcd}

	databases = []*system{mariaDB, postgres}
	systems   = []*system{mariaDB, postgres, redisSystem, etcdSystem}
)

func TestMain(m *testing.M) {
	fixture.SideBySide(8)
	var err error
	code := m.Run()
	for _, s := range systems {
		if s.shared != nil {
			err = errors.Join(err, s.shared.Close())
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func each(t *testing.T, among []*system, test func(*testing.T, *system)) {
	t.Parallel()
	for _, s := range among {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

// site is an empty place on a server: a database, or a prefix of keys.
type site struct {
	system *system
	server *testbed.Server
	url    url.URL
	// name is the database or the prefix.
	name string
}

// site returns a new place on the shared server.
func (s *system) site(t *testing.T) site {
	t.Helper()
	s.once.Do(func() { s.shared, s.err = s.start(context.Background(), testbed.ServerConfig{Password: password}) })
	fixture.Must(t, s.err)
	place := s.whole(t, s.shared)
	name := "t" + strings.ToLower(rand.Text())
	switch s {
	case mariaDB, postgres:
		execute(t, place.db(t), "CREATE DATABASE "+name)
		place.name, place.url.Path = name, "/"+name
	default:
		place.name = name + "[*]/" // characters that mean something in a pattern
		place = place.with("prefix", place.name)
	}
	return place
}

// private starts a server that the test may harm.
func (s *system) private(t *testing.T, config testbed.ServerConfig) site {
	t.Helper()
	server, err := s.start(t.Context(), config)
	return s.owned(t, server, err)
}

// owned takes a server that has just been started, and closes it with the test.
func (s *system) owned(t *testing.T, server *testbed.Server, err error) site {
	t.Helper()
	fixture.Must(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	return s.whole(t, server)
}

func (s *system) whole(t *testing.T, server *testbed.Server) site {
	t.Helper()
	parsed, err := url.Parse(server.URL())
	require.NoError(t, err)
	return site{system: s, server: server, url: *parsed}
}

func (p site) String() string { return p.url.String() }

// with sets parameters, given as name, value, name, value.
func (p site) with(pairs ...string) site {
	query := p.url.Query()
	for ; len(pairs) > 0; pairs = pairs[2:] {
		query.Set(pairs[0], pairs[1])
	}
	p.url.RawQuery = query.Encode()
	return p
}

func (p site) as(user, password string) site {
	p.url.User = url.UserPassword(user, password)
	return p
}

func (p site) proxied(t *testing.T) (site, *testbed.Proxy) {
	proxy := fixture.Proxy(t, p.server.Addr())
	p.url.Host = proxy.Addr()
	return p, proxy
}

func (p site) leases(t *testing.T) lease.Store {
	t.Helper()
	return p.open(t, storeurl.Options{}).Leases
}

func (p site) counters(t *testing.T) segment.Store {
	t.Helper()
	return p.open(t, storeurl.Options{}).Counters
}

func (p site) open(t *testing.T, options storeurl.Options) storeurl.Stores {
	t.Helper()
	stores, err := storeurl.Open(p.String(), options)
	require.NoError(t, err)
	t.Cleanup(func() { _ = stores.Close() })
	return stores
}

// db connects as a program of the user's would, with the driver's own parameters.
func (p site) db(t *testing.T, parameters ...string) *sql.DB {
	t.Helper()
	driver, source := "pgx", strings.Join(append([]string{p.String()}, parameters...), "&")
	if p.system == mariaDB {
		password, _ := p.url.User.Password()
		driver = "mysql"
		source = fmt.Sprintf("%s:%s@tcp(%s)%s?%s", p.url.User.Username(), password, p.url.Host, p.url.Path, strings.Join(parameters, "&"))
	}
	db, err := sql.Open(driver, source)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// redis returns a client with go-redis's defaults, which include retries.
func (p site) redis(t *testing.T) *redis.Client {
	password, _ := p.url.User.Password()
	client := redis.NewClient(&redis.Options{Addr: p.url.Host, Password: password})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func (p site) etcd(t *testing.T) *clientv3.Client {
	t.Helper()
	client, err := clientv3.New(clientv3.Config{
		Endpoints: strings.Split(p.url.Host, ","), Username: "root", Password: password, DialTimeout: fixture.Patience, Logger: zap.NewNop(),
	})
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func execute(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := db.ExecContext(fixture.Context(t), statement)
		require.NoError(t, err)
	}
}

// mustRefuse wants a refusal that mentions cause and keeps the password to itself.
func mustRefuse(t *testing.T, err error, cause string) {
	t.Helper()
	require.ErrorIs(t, err, lease.ErrRefused)
	require.ErrorContains(t, err, cause)
	require.NotContains(t, err.Error(), secret)
}

func expectCounter(t *testing.T, store segment.Store, want segment.Record) {
	t.Helper()
	got, err := store.Read(fixture.Context(t), want.Name)
	require.NoError(t, err)
	require.Equal(t, want, got)
}

// errOf drops a call's result.
func errOf[Result any](_ Result, err error) error { return err }
