package stores_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/segment"
)

// serves makes every kind of call that a daemon makes.
func serves(t *testing.T, place site) {
	t.Helper()
	ctx, leases, counters := fixture.Context(t), place.leases(t), place.counters(t)
	n, err := node.New(ctx, leases)
	require.NoError(t, err)
	require.NoError(t, errOf(n.Next()))
	for range 2 { // a new seat, then a renewal
		require.NoError(t, leases.(lease.Roster).Hold(ctx, "default", lease.Member{Token: "T"}, 1))
	}
	require.NoError(t, n.Close())
	require.NoError(t, counters.Create(ctx, "orders", 1, 10))
	require.NoError(t, errOf(counters.Advance(ctx, "orders", 10)))
	require.NoError(t, errOf(counters.Reshape(ctx, "orders", "", "shape")))
	require.NoError(t, errOf(counters.List(ctx)))
	require.NoError(t, counters.(segment.Remover).Remove(ctx, "orders"))
	where := leases.Locate("default") + counters.String()
	require.NotContains(t, where, secret)
	require.Contains(t, where, place.url.Host)
}

func refuses(t *testing.T, place site, cause string) {
	t.Helper()
	ctx, counters := fixture.Context(t), place.counters(t)
	mustRefuse(t, errOf(node.New(ctx, place.leases(t))), cause)
	// A server that hangs up with its verdict may lose the race to deliver it.
	var err error
	fixture.Eventually(t, func() error {
		if err = counters.Create(ctx, "orders", 1, 10); errors.Is(err, lease.ErrRefused) {
			return nil
		}
		return err
	})
	mustRefuse(t, err, cause)
}

func TestCredentials(t *testing.T) {
	each(t, systems, func(t *testing.T, s *system) {
		place := s.site(t)
		user := place.url.User.Username()
		serves(t, place)
		refuses(t, place.as(user, secret+"-wrong"), "")
		refuses(t, place.as("stranger", password), "")

		file := filepath.Join(t.TempDir(), "password")
		require.NoError(t, os.WriteFile(file, []byte("\ufeff"+password+"\r\n"), 0o600))
		place.url.User = url.User(user)
		serves(t, place.with("password-file", file))

		place.url.User = nil
		refuses(t, place, "")
	})
}

func TestWrongDatabaseIsRefused(t *testing.T) {
	each(t, []*system{mariaDB, postgres, redisSystem}, func(t *testing.T, s *system) {
		place := s.site(t)
		place.url.Path = "/99"
		refuses(t, place, "")
	})
}

func TestUnreachableServerIsNoRefusal(t *testing.T) {
	each(t, systems, func(t *testing.T, s *system) {
		place, proxy := s.site(t).proxied(t)
		proxy.Cut()
		leases, counters := place.leases(t), place.counters(t)
		for _, err := range []error{errOf(leases.Get(fixture.Context(t), "c")), errOf(counters.Advance(fixture.Context(t), "c", 1))} {
			require.Error(t, err)
			require.NotErrorIs(t, err, lease.ErrRefused)
			require.ErrorContains(t, err, "connection refused")
			require.NotContains(t, err.Error(), secret)
		}
		require.NoError(t, proxy.Heal())
		join(t, leases)
	})
}

func TestMutualTLS(t *testing.T) {
	each(t, systems, func(t *testing.T, s *system) {
		place := s.private(t, testbed.ServerConfig{Password: password, TLS: testbed.MutualTLS})
		if s == postgres {
			serves(t, place) // with libpq's parameters
			place.url.RawQuery = ""
		}
		certs, strangers := place.server.Certs(), fixture.Certs(t)
		mutual := place.with("tls-ca", certs.CAFile, "tls-cert", certs.ClientCertFile, "tls-key", certs.ClientKeyFile)
		serves(t, mutual)
		serves(t, mutual.with("tls-server-name", "localhost"))
		refuses(t, mutual.with("tls-ca", strangers.CAFile), "certificate")
		refuses(t, mutual.with("tls-server-name", "other.invalid"), "certificate")
		refuses(t, place.with("tls-ca", certs.CAFile), "")
	})
}

// Redis and etcd answer a handshake with silence or a hang-up, as in an outage.
func TestTLSNeverFallsBackToPlainText(t *testing.T) {
	each(t, databases, func(t *testing.T, s *system) {
		place := s.site(t)
		place.url.RawQuery = "tls=true"
		if s == mariaDB && testbed.Chosen("mysql") != "" {
			fixture.NotApplicable(t, "MySQL always offers TLS")
		}
		refuses(t, place, "TLS")
	})
}

// The grants are those in docs/reference/stores.md.
func TestLeastPrivileges(t *testing.T) {
	each(t, systems, func(t *testing.T, s *system) {
		place, ctx := s.site(t), fixture.Context(t)
		user := strings.TrimSuffix(place.name, "[*]/")
		limited := place.as(user, secret)
		switch s {
		case mariaDB, postgres:
			db := place.db(t)
			if s == mariaDB {
				execute(t, db, "CREATE TABLE other (x INT)", fmt.Sprintf("CREATE USER %s IDENTIFIED BY '%s'", user, secret), "GRANT SELECT ON other TO "+user)
			} else {
				execute(t, db, fmt.Sprintf("CREATE USER %s PASSWORD '%s'", user, secret), "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
			}
			refuses(t, limited, "denied")
			execute(t, db, leafTable(s), "GRANT SELECT, INSERT, UPDATE, DELETE ON leaf_alloc TO "+user)
			require.NoError(t, place.leases(t).Swap(ctx, "made-by-the-owner", 0, []byte("{}")))
			execute(t, db, "GRANT SELECT, INSERT, UPDATE, DELETE ON sfnode_records TO "+user)
		case redisSystem:
			client := place.redis(t)
			require.NoError(t, client.ACLSetUser(ctx, user, "on", ">"+secret, "~"+user+"*").Err())
			refuses(t, limited, "NOPERM")
			require.NoError(t, client.ACLSetUser(ctx, user, strings.Fields("+eval +time +select +scan +exists +get +set +del +incrby +hget +hmget +hset +hdel +hscan")...).Err())
			refuses(t, limited, "allow CONFIG GET")
			require.NoError(t, client.ACLSetUser(ctx, user, "+config|get").Err())
		case etcdSystem:
			// A change of rights ends every token, so it gets a server of its own.
			place = s.private(t, testbed.ServerConfig{Password: password})
			limited = place.as(user, secret)
			grantEtcd(ctx, t, place.etcd(t), user, func() { refuses(t, limited, "permission denied") })
		}
		serves(t, limited)
	})
}

func grantEtcd(ctx context.Context, t *testing.T, client *clientv3.Client, user string, beforeGrant func()) {
	require.NoError(t, errOf(client.UserAdd(ctx, user, secret)))
	require.NoError(t, errOf(client.RoleAdd(ctx, user)))
	require.NoError(t, errOf(client.UserGrantRole(ctx, user, user)))
	beforeGrant()
	require.NoError(t, errOf(client.RoleGrantPermission(ctx, user, "/sfnode/", clientv3.GetPrefixRangeEnd("/sfnode/"), clientv3.PermissionType(clientv3.PermReadWrite))))
}
