package redisapi

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service/servicetest"
)

func TestOnlyJavaScriptLibrariesGetAString(t *testing.T) {
	t.Parallel()
	const integer, text = `:\d{19}\r\n\z`, `\$19\r\n\d{19}\r\n\z`
	server := newServer(servicetest.New(t, nil).Service, "")
	for greeting, want := range map[string]string{
		"PING":                               integer,
		"CLIENT SETINFO LIB-NAME node-redis": text,
		"client setinfo lib-name ioredis(bullmq_v5)":       text,
		"CLIENT SETINFO LIB-NAME ioredis\r\nHELLO 3":       text,
		"CLIENT SETINFO LIB-NAME jedis":                    integer,
		"CLIENT SETINFO LIB-NAME go-redis(node-redis)":     integer,
		"CLIENT SETINFO LIB-VER ioredis":                   integer,
		"info":                                             text,
		"auth x\r\nselect 0\r\nclient setname api\r\ninfo": text,
		"INFO":            integer,
		"info server":     integer,
		"hello 3\r\ninfo": integer,
		"ping\r\ninfo":    integer,
		"client setinfo lib-name go-redis\r\ninfo": integer,
		"CLIENT SETNAME node-redis":                integer,
	} {
		require.Regexp(t, want, play(server, greeting+"\r\nINCR snowflake\r\n", 1024), greeting)
		require.Regexp(t, want, play(server, greeting+"\r\nINCRBY snowflake 1\r\n", 1024), greeting)
	}
}

func TestJavaScriptStillGetsAnIntegerWhereItIsExact(t *testing.T) {
	t.Parallel()
	s := session{javaScript: true}
	for _, id := range []int64{1, 1 << 53, 1<<53 + 1} {
		s.counted(id)
	}
	require.Equal(t, ":1\r\n:9007199254740992\r\n$16\r\n9007199254740993\r\n", string(s.replies))
}
