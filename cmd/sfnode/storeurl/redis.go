package storeurl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	redisstore "github.com/sfnode/sfnode/store/redis"
)

func openRedis(target address, options Options) (Stores, error) {
	tlsConfig, err := target.tlsConfig(options)
	if err != nil {
		return Stores{}, err
	}
	database, err := strconv.ParseUint(cmp.Or(target.path, "0"), 10, 31)
	if err != nil {
		return Stores{}, errors.New("the path must be a database's number, as in redis://HOST/0")
	}
	// The client would connect as the default user. And redis-cli reads this form as a password.
	if target.user != "" && target.password == "" {
		return Stores{}, errors.New("a user needs a password; write redis://USER:PASSWORD@HOST or redis://:PASSWORD@HOST")
	}
	redis.SetLogger(driverLog{options.Logger.Named("redis")}) // go-redis has one for the whole process
	client := redis.NewClient(&redis.Options{
		Addr: target.hosts[0], Username: target.user, Password: target.password, DB: int(database), TLSConfig: tlsConfig,
		DialTimeout: dialTimeout, DialerRetries: 1, MaxRetries: -1, // callers retry, and want the cause
		ContextTimeoutEnabled: true, ConnMaxLifetime: maxLifetime, DisableIdentity: true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	})
	prefix := cmp.Or(target.parameters["prefix"], redisstore.DefaultPrefix)
	choices := []redisstore.Option{redisstore.WithPrefix(prefix)}
	if options.AcceptUnsafeRedis {
		choices = append(choices, redisstore.AcceptUnsafe())
	}
	leases, leasesErr := redisstore.NewStore(client, choices...)
	counters, countersErr := redisstore.NewCounters(client, choices...)
	return Stores{leases, counters, client.Close, redisServer{target.location(), client, prefix}}, cmp.Or(leasesErr, countersErr)
}

func (d driverLog) Printf(_ context.Context, format string, args ...any) {
	d.Print(fmt.Sprintf(format, args...))
}
