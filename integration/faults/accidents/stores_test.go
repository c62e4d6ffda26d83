//go:build unix

package accidents

import (
	"context"
	"database/sql"
	"testing"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// server is what ZooKeeper and the other servers have in common.
type server interface {
	Addr() string
	Backup(context.Context) (testbed.Backup, error)
	Restore(context.Context, testbed.Backup) error
}

// store is a real server, and the harm that an operator can do to it with its own tools.
type store struct {
	server
	url           func(addr string) string // nil for ZooKeeper
	wipe          func(context.Context) error
	deleteCluster func(ctx context.Context, cluster string) error
}

// flags point a command at the store.
func (s store) flags() []string {
	if s.url == nil {
		return []string{"--zk", s.Addr()}
	}
	return []string{"--store", s.url(s.Addr())}
}

// eachStore runs test on a server of its own, of each kind.
func eachStore(t *testing.T, test func(*testing.T, store)) {
	for name, start := range map[string]func(*testing.T) store{
		"zookeeper": startZooKeeper, "etcd": startEtcd, "mariadb": startMariaDB, "postgres": startPostgres, "redis": startRedis,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start(t))
		})
	}
}

func startZooKeeper(t *testing.T) store {
	zk := fixture.ZooKeeper(t, testbed.ZKConfig{Backend: testbed.Local})
	return store{server: zk, wipe: zk.Wipe, deleteCluster: func(ctx context.Context, cluster string) error {
		conn, err := testbed.ConnectZK(ctx, fixture.Patience, zk.Addr())
		if err != nil {
			return err
		}
		defer conn.Close()
		return testbed.DeleteAll(conn, "/sfnode/"+cluster)
	}}
}

func newStore(t *testing.T, started *testbed.Server, deleteCluster func(context.Context, string) error) store {
	empty, err := started.Backup(t.Context())
	require.NoError(t, err)
	return store{
		server: started, url: started.URLVia, deleteCluster: deleteCluster,
		wipe: func(ctx context.Context) error { return started.Restore(ctx, empty) },
	}
}

func startEtcd(t *testing.T) store {
	etcd := fixture.Etcd(t, testbed.ServerConfig{})
	return newStore(t, etcd, func(ctx context.Context, cluster string) error {
		client, err := clientv3.New(clientv3.Config{Endpoints: []string{etcd.Addr()}, Logger: zap.NewNop()})
		if err != nil {
			return err
		}
		defer client.Close()
		_, err = client.Delete(ctx, "/sfnode/"+cluster, clientv3.WithPrefix())
		return err
	})
}

func startRedis(t *testing.T) store {
	started := fixture.Redis(t, testbed.ServerConfig{})
	return newStore(t, started, func(ctx context.Context, cluster string) error {
		client := redis.NewClient(&redis.Options{Addr: started.Addr()})
		defer client.Close()
		return client.Del(ctx, "sfnode:cluster:"+cluster).Err()
	})
}

func startMariaDB(t *testing.T) store {
	started := fixture.MariaDB(t, testbed.ServerConfig{})
	return newStore(t, started, deleteRows("mysql", "sfnode@tcp("+started.Addr()+")/sfnode", "?"))
}

func startPostgres(t *testing.T) store {
	started := fixture.Postgres(t, testbed.ServerConfig{})
	return newStore(t, started, deleteRows("pgx", started.URL(), "$1"))
}

func deleteRows(driver, source, placeholder string) func(context.Context, string) error {
	return func(ctx context.Context, cluster string) error {
		db, err := sql.Open(driver, source)
		if err != nil {
			return err
		}
		defer db.Close()
		_, err = db.ExecContext(ctx, "DELETE FROM sfnode_records WHERE name LIKE "+placeholder, cluster+"%")
		return err
	}
}
