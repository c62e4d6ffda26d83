package stores_test

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/lease/leasetest"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/segment/segmenttest"
	sqlstore "github.com/sfnode/sfnode/store/sql"
)

func TestLeaseContract(t *testing.T) {
	each(t, systems, func(t *testing.T, s *system) { leasetest.Run(t, s.site(t).leases) })
}

func TestCounterContract(t *testing.T) {
	each(t, systems, func(t *testing.T, s *system) { segmenttest.Run(t, s.site(t).counters) })
}

// The caller's *sql.DB comes with the caller's settings, and the table may be Leaf's own.
func TestContractsUnderAwkwardSessions(t *testing.T) {
	each(t, databases, func(t *testing.T, s *system) {
		place := s.site(t)
		execute(t, place.db(t), leafTable(s))
		open := func(t *testing.T) *sql.DB {
			if s == mariaDB {
				parameters := []string{"clientFoundRows=true", "autocommit=0", "sql_mode=''", "time_zone='-08:00'"}
				if testbed.Chosen("mysql") == "" { // only MariaDB has it
					parameters = append(parameters, "innodb_snapshot_isolation=1")
				}
				return place.db(t, parameters...)
			}
			return place.db(t, "default_transaction_isolation=serializable", "synchronous_commit=off", "timezone=Asia/Tokyo")
		}
		leasetest.Run(t, func(t *testing.T) lease.Store {
			store, err := sqlstore.NewStore(open(t), dialect(s))
			require.NoError(t, err)
			return store
		})
		segmenttest.Run(t, func(t *testing.T) segment.Store {
			store, err := sqlstore.NewCounters(open(t), dialect(s))
			require.NoError(t, err)
			return store
		})
	})
}

func dialect(s *system) sqlstore.Dialect {
	if s == postgres {
		return sqlstore.Postgres
	}
	return sqlstore.MySQL
}
