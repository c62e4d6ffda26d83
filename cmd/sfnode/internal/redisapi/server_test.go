package redisapi

import (
	"bytes"
	"context"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/redcon"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/gate"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service/servicetest"
)

func newServer(issuer *service.Service, token string) *Server {
	return &Server{Service: issuer, Token: gate.NewToken(token), IdleTimeout: time.Minute}
}

func listen(t *testing.T, server *Server) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	stopped := make(chan error)
	go func() { stopped <- server.Serve(t.Context(), listener) }()
	t.Cleanup(func() { require.NoError(t, <-stopped) })
	return listener.Addr().String()
}

// script is a connection whose input is given, and arrives in pieces of at most size bytes.
type script struct {
	net.Conn
	input  io.Reader
	size   int
	output bytes.Buffer
}

func (s *script) Read(p []byte) (int, error)  { return s.input.Read(p[:min(len(p), s.size)]) }
func (s *script) Write(p []byte) (int, error) { return s.output.Write(p) }

func play(server *Server, input string, size int) string {
	conn, _ := net.Pipe()
	played := &script{Conn: conn, input: strings.NewReader(input), size: size}
	newSession(server, played, 1).run(context.Background(), context.Background())
	return played.output.String()
}

func TestGoRedisOnBothProtocols(t *testing.T) {
	t.Parallel()
	for _, protocol := range []int{2, 3} {
		var audit bytes.Buffer
		address, ctx := listen(t, newServer(servicetest.New(t, &audit).Service, "s3cret")), t.Context()
		client := redis.NewClient(&redis.Options{Addr: address, Password: "s3cret", ClientName: "billing", Protocol: protocol, ReadTimeout: time.Minute})
		defer client.Close()
		require.NoError(t, client.Ping(ctx).Err())
		require.Equal(t, "billing", client.ClientGetName(ctx).Val())
		require.Contains(t, client.Info(ctx).Val(), "role:master")

		require.EqualValues(t, 1, client.Incr(ctx, "segment:orders").Val())
		require.Equal(t, "2", client.LPop(ctx, "segment:orders").Val())
		require.Equal(t, []string{"3", "4", "5"}, client.LPopCount(ctx, "segment:orders", 3).Val())
		require.Len(t, slices.Compact(client.LPopCount(ctx, "snowflake", service.MaxCount).Val()), service.MaxCount)

		pipeline := client.Pipeline()
		var snowflakes, orders []*redis.IntCmd
		for range 1000 {
			snowflakes, orders = append(snowflakes, pipeline.Incr(ctx, "snowflake")), append(orders, pipeline.Incr(ctx, "segment:orders"))
		}
		_, err := pipeline.Exec(ctx)
		require.NoError(t, err)
		for i := 1; i < len(orders); i++ {
			require.Greater(t, snowflakes[i].Val(), max(snowflakes[i-1].Val(), 1<<60))
			require.EqualValues(t, 6+i, orders[i].Val())
		}

		require.ErrorContains(t, client.Incr(ctx, "segment:typo").Err(), "[not_found]")
		require.ErrorContains(t, client.Incr(ctx, "orders").Err(), "unknown key")
		require.ErrorContains(t, client.IncrBy(ctx, "segment:orders", 5).Err(), "LPOP")
		require.ErrorContains(t, client.Set(ctx, "segment:orders", 1, 0).Err(), "unknown command")
		require.Contains(t, audit.String(), `"client":"billing"`)
	}
}

func TestConversations(t *testing.T) {
	t.Parallel()
	open, locked := newServer(service.New(service.Config{}), ""), newServer(servicetest.New(t, nil).Service, "s3cret")
	const noAuth = "-NOAUTH Authentication required.\r\n"
	for _, c := range []struct {
		server      *Server
		input, want string
	}{
		{open, "ping\r\nEcHo hi\nQUIT\r\nPING\r\n", "+PONG\r\n$2\r\nhi\r\n+OK\r\n"},
		{open, "\r\n*0\r\n*1\r\n$4\r\nPING\r\n", "+PONG\r\n"},
		{open, "AUTH any\r\nSELECT 0\r\nCLIENT SETINFO lib-name jedis\r\nCOMMAND\r\nCLIENT GETNAME\r\n", "+OK\r\n+OK\r\n+OK\r\n*0\r\n$-1\r\n"},
		{open, "HELLO 4\r\nINCR\r\n", "-NOPROTO unsupported protocol version\r\n-ERR wrong number of arguments for 'incr' command\r\n"},
		{open, "POST / HTTP/1.1\r\nPING\r\n", "-ERR this port speaks the Redis protocol, not HTTP\r\n"},
		{open, "PING\r\n*1\r\n$-5\r\nPING\r\n", "+PONG\r\n-ERR Protocol error: invalid bulk length\r\n"},
		{open, "*1\r\n$9223372036854775807\r\nPING\r\n", "-ERR Protocol error: invalid bulk length\r\n"},
		{open, "*999999999999999999\r\n", ""},
		{open, "ECHO " + strings.Repeat("x", maxCommandBytes) + "\r\nPING\r\n", "-ERR Protocol error: a command may have up to 4096 bytes\r\n"},
		{locked, "INCR snowflake\r\nLPOP snowflake\r\nLPOP snowflake 2\r\nINFO\r\n", strings.Repeat(noAuth, 4)},
		{locked, "HELLO 3 AUTH u no\r\nINCR snowflake\r\n", "-WRONGPASS invalid username-password pair or user is disabled.\r\n" + noAuth},
		{locked, "INCRBY snowflake 1\r\n", noAuth},
		{open, "MULTI\r\nDISCARD\r\nPING\r\n", "+OK\r\n+OK\r\n+PONG\r\n"},
		{locked, "AUTH default s3cret\r\nPING\r\n", "+OK\r\n+PONG\r\n"},
	} {
		for _, size := range []int{1, 7, maxCommandBytes} {
			require.Equal(t, c.want, play(c.server, c.input, size), "%.60q in pieces of %d", c.input, size)
		}
	}
}

func TestSlowClientsAreDropped(t *testing.T) {
	for name, c := range map[string]struct {
		token  string
		client func(net.Conn)
		want   time.Duration
	}{
		"idle":            {"", func(net.Conn) {}, time.Minute},
		"unauthenticated": {"s3cret", func(net.Conn) {}, gate.ReadTimeout},
		"refused again and again": {"s3cret", func(conn net.Conn) {
			for range 20 {
				_, _ = io.WriteString(conn, "PING\r\n")
				_, _ = conn.Read(make([]byte, 100))
				time.Sleep(3 * time.Second)
			}
		}, gate.ReadTimeout},
		"not reading": {"", func(conn net.Conn) { _, _ = io.WriteString(conn, "PING\r\n") }, gate.WriteTimeout},
		"trickling": {"", func(conn net.Conn) {
			for range 20 {
				_, _ = io.WriteString(conn, "P")
				time.Sleep(3 * time.Second)
			}
		}, gate.ReadTimeout},
	} {
		synctest.Test(t, func(t *testing.T) {
			ours, theirs := net.Pipe()
			began, done := time.Now(), make(chan struct{})
			go func() { c.client(theirs); close(done) }()
			newSession(newServer(service.New(service.Config{}), c.token), ours, 1).run(t.Context(), t.Context())
			require.Equal(t, c.want, time.Since(began), name)
			<-done
		})
	}
}

// As most clients do, these send all before they read.
func TestLongPipelinesAreAnsweredOrRefusedAtOnce(t *testing.T) {
	command, reply := "ECHO "+strings.Repeat("x", 993)+"\r\n", "$993\r\n"+strings.Repeat("x", 993)+"\r\n"
	for name, c := range map[string]struct {
		bytes, ofOthers int
		refused         bool
	}{
		"at the limit":          {maxPipelineBytes, 0, false},
		"past it":               {3 * maxPipelineBytes, 0, true},
		"past the limit of all": {1 << 20, maxAllPipelinesBytes, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			ours, theirs := net.Pipe()
			server, began, commands := newServer(service.New(service.Config{}), ""), time.Now(), c.bytes/len(command)
			server.pipelinedBytes.Store(int64(c.ofOthers))
			go newSession(server, ours, 1).run(t.Context(), t.Context())
			_, err := io.WriteString(theirs, strings.Repeat(command, commands)+"QUIT\r\n")
			require.NoError(t, err, name)
			replies, err := io.ReadAll(theirs)
			require.NoError(t, err, name)
			last := strings.ReplaceAll(string(replies), reply, "")
			if c.refused {
				require.Regexp(t, `\A-ERR the pipeline is too long.*\r\n\z`, last, name)
			} else {
				require.Equal(t, "+OK\r\n", last, name)
				require.Len(t, replies, commands*len(reply)+len(last), name)
			}
			require.Less(t, time.Since(began), 2*overrunWait, name)
			require.EqualValues(t, c.ofOthers, server.pipelinedBytes.Load(), name)
		})
	}
}

func TestAShortReplyThatSticksDoesNotStopTheReading(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		go newSession(newServer(service.New(service.Config{}), ""), ours, 1).run(t.Context(), t.Context())
		for _, command := range []string{"PING\r\n", "PING\r\n", "QUIT\r\n"} {
			_, err := io.WriteString(theirs, command)
			require.NoError(t, err)
		}
		replies, err := io.ReadAll(theirs)
		require.NoError(t, err)
		require.Equal(t, "+PONG\r\n+PONG\r\n+OK\r\n", string(replies))
	})
}

func FuzzSession(f *testing.F) {
	for _, seed := range []string{
		"*2\r\n$4\r\nINCR\r\n$9\r\nsnowflake\r\n", "LPOP \"segment:\\r\\n+OK\" 2\r\n", "*1\r\n$-1\r\n", "$4 PING\r\n",
		"HELLO 2 SETNAME x\r\nCLIENT ID\r\n", "CONFIG GET save\r\n", "*1\r\n$0\r\n\r\n",
	} {
		f.Add(seed, uint8(3))
	}
	server := newServer(service.New(service.Config{}), "")
	f.Fuzz(func(t *testing.T, input string, size uint8) {
		output := play(server, input, int(size)+1)
		if strings.Contains(input, strconv.Itoa(3)) { // may have switched to RESP3, which redcon cannot read
			return
		}
		for rest := []byte(output); len(rest) > 0; {
			length, _ := redcon.ReadNextRESP(rest)
			require.Positive(t, length, "%q is no reply", rest)
			rest = rest[length:]
		}
	})
}
