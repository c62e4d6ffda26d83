package storeurl

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/sfnode/sfnode/lease"
	redisstore "github.com/sfnode/sfnode/store/redis"
)

// deniedScript returns the first of its commands that the user may not run on the key. It needs Redis 7.
const deniedScript = `
if not redis.acl_check_cmd then return 'untold' end
for _, command in ipairs(ARGV) do
	local words = {command, KEYS[1], '1', command == 'HSET' and '1' or nil}
	if not redis.acl_check_cmd(unpack(words)) then return command end
end
return ''`

type redisServer struct {
	location
	client *redis.Client
	prefix string
}

func (s redisServer) Version(ctx context.Context) (string, error) {
	info := s.client.InfoMap(ctx, "server")
	if redis.IsPermissionError(info.Err()) || redis.HasErrorPrefix(info.Err(), "unknown command") {
		return "", fmt.Errorf("%w its version: %w", ErrUntold, info.Err())
	}
	// Valkey also gives a redis_version, which stays at 7.2.4.
	if version := info.Item("Server", "valkey_version"); version != "" {
		return "Valkey " + version, nil
	}
	return "Redis " + info.Item("Server", "redis_version"), info.Err()
}

func (s redisServer) CheckRights(ctx context.Context, use Use) error {
	if s.client.InfoMap(ctx, "replication").Item("Replication", "role") == "slave" {
		return fmt.Errorf("%w: the server is a read-only replica", lease.ErrRefused)
	}
	var recordsErr, countersErr error
	if use.Records != "" {
		recordsErr = s.mayRun(ctx, s.prefix+"cluster:"+use.Records, "HSET", "HDEL")
	}
	if use.Counters {
		countersErr = s.mayRun(ctx, s.prefix+"counter:sfnode-probe", "INCRBY")
	}
	return cmp.Or(recordsErr, countersErr)
}

func (s redisServer) mayRun(ctx context.Context, key string, commands ...string) error {
	denied, err := s.client.Eval(ctx, deniedScript, []string{key}, commands).Text()
	_, isReply := errors.AsType[redis.Error](err)
	switch {
	case isReply:
		return fmt.Errorf("%w: %w", lease.ErrRefused, err)
	case denied == "untold":
		return fmt.Errorf("%w a user's rights before Redis 7", ErrUntold)
	case denied != "":
		return fmt.Errorf("%w: this user may not run %s on %s", lease.ErrRefused, denied, key)
	}
	return err
}

// Durability asks a store that accepts no unsafe server, which checks the settings with every call.
func (s redisServer) Durability(ctx context.Context, _ Use) ([]string, error) {
	strict, err := redisstore.NewStore(s.client)
	if err == nil {
		_, err = strict.Now(ctx, "")
	}
	return nil, err
}
