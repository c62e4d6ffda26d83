package redisapi

import (
	"bufio"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service/servicetest"
)

func TestAConnectionOutlivesItsTokenOnlyByShowingAnother(t *testing.T) {
	t.Parallel()
	server := newServer(servicetest.New(t, nil).Service, "0")
	conn, err := net.Dial("tcp", listen(t, server))
	require.NoError(t, err)
	defer conn.Close()
	replies := bufio.NewReader(conn)
	for _, step := range []struct{ tokens, command, reply string }{
		{"0", "AUTH 0", `^\+OK`},
		{"0\n1", "INCR snowflake", `^:\d+`},
		{"1", "auth 0", "^-WRONGPASS"},
		{"1", "auth 1", `^\+OK`},
		{"1", "INCR snowflake", `^:\d+`},
		{"2", "INCR snowflake", "^$"},
	} {
		_, err := server.Token.Reload(step.tokens)
		require.NoError(t, err)
		_, err = io.WriteString(conn, step.command+"\r\n")
		require.NoError(t, err)
		reply, _ := replies.ReadString('\n')
		require.Regexp(t, step.reply, reply, step)
	}
}
