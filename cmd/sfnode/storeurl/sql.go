package storeurl

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/hashicorp/go-hclog"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	sqlstore "github.com/sfnode/sfnode/store/sql"
)

const (
	dialTimeout = 5 * time.Second
	// ioTimeout frees a connection whose COMMIT met silence: the driver watches no context there.
	ioTimeout = 30 * time.Second
	// waitSeconds is when MySQL drops a silent client, and with it the row that a frozen node has locked.
	waitSeconds    = "10"
	maxIdleTime    = 5 * time.Second // below waitSeconds
	maxConnections = 8
	// maxLifetime moves a connection that only reads off a server that is no longer the primary.
	maxLifetime = time.Minute
)

func libpqParameters() []string {
	return []string{"sslmode", "sslrootcert", "sslcert", "sslkey", "channel_binding", "search_path", "application_name"}
}

func openMySQL(target address, options Options) (Stores, error) {
	tlsConfig, err := target.tlsConfig(options)
	if err := cmp.Or(target.checkDatabase(), err); err != nil {
		return Stores{}, err
	}
	config := mysql.NewConfig()
	config.User, config.Passwd, config.TLS = target.user, target.password, tlsConfig
	config.Net, config.Addr, config.DBName = "tcp", target.hosts[0], target.path
	config.Timeout, config.ReadTimeout, config.WriteTimeout = dialTimeout, ioTimeout, ioTimeout
	config.Params = map[string]string{"wait_timeout": waitSeconds}
	config.InterpolateParams = true // halves the round trips
	config.Logger = driverLog{options.Logger.Named("mysql")}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return Stores{}, err
	}
	return onDatabase(sql.OpenDB(hinting{connector, target.password}), sqlstore.MySQL, target)
}

func openPostgres(target address, options Options) (Stores, error) {
	tlsConfig, err := target.tlsConfig(options)
	if err := cmp.Or(target.checkDatabase(), err); err != nil {
		return Stores{}, err
	}
	ownTLS := target.hasAny(tlsParameters()...)
	if ownTLS && target.hasAny("sslmode", "sslrootcert", "sslcert", "sslkey") {
		return Stores{}, errors.New("give the tls parameters or the ssl ones, not both")
	}
	query := url.Values{}
	for _, name := range libpqParameters() {
		if target.hasAny(name) {
			query.Set(name, target.parameters[name])
		}
	}
	if ownTLS {
		query.Set("sslmode", "disable") // leaves no fallback to a connection other than ours
	}
	// The password goes in afterwards, as pgx's errors quote this URL. To libpq a plus is no space.
	public := url.URL{Scheme: "postgres", Host: target.hosts[0], Path: "/" + target.path, RawQuery: strings.ReplaceAll(query.Encode(), "+", "%20")}
	if target.user != "" {
		public.User = url.User(target.user)
	}
	config, err := pgx.ParseConfig(public.String())
	if err != nil {
		return Stores{}, err
	}
	config.Password = cmp.Or(target.password, config.Password)
	config.ConnectTimeout = dialTimeout
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // prepares nothing that a pooler could lose
	if ownTLS {
		config.TLSConfig = tlsConfig
	} else {
		target.showTLS(config.TLSConfig, options)
	}
	return onDatabase(sql.OpenDB(hinting{stdlib.GetConnector(*config), config.Password}), sqlstore.Postgres, target)
}

// checkDatabase allows no default, under which two users could reach two databases.
func (a *address) checkDatabase() error {
	if a.path == "" || strings.Contains(a.path, "/") {
		return fmt.Errorf("name one database, as in %s://USER@HOST/DATABASE", a.scheme)
	}
	return nil
}

func onDatabase(db *sql.DB, dialect sqlstore.Dialect, target address) (Stores, error) {
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	db.SetConnMaxIdleTime(maxIdleTime)
	db.SetConnMaxLifetime(maxLifetime)
	place, table := target.location().String(), cmp.Or(target.parameters["table"], sqlstore.DefaultCounterTable)
	if target.hasAny("search_path") { // two schemas are two stores
		place += "?search_path=" + url.QueryEscape(target.parameters["search_path"])
	}
	choices := []sqlstore.Option{sqlstore.WithLocation(place), sqlstore.WithCounterTable(table)}
	leases, leasesErr := sqlstore.NewStore(db, dialect, choices...)
	counters, countersErr := sqlstore.NewCounters(db, dialect, choices...)
	return Stores{leases, counters, db.Close, sqlServer{leases, target.location(), db, dialect, table, counters}}, cmp.Or(leasesErr, countersErr)
}

// driverLog takes a driver's remarks at debug level: the failures among them
// also come back as errors, which their callers report once.
type driverLog struct{ log hclog.Logger }

func (d driverLog) Print(parts ...any) {
	d.log.Debug("driver", "message", hclog.Quote(fmt.Sprint(parts...)))
}
