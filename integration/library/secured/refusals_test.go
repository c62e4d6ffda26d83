package secured_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/node"
)

// awaitCause is for failures that may pass, which a join tries until its
// deadline. Half a second is enough to learn the cause, unless the machine is busy.
func awaitCause(t *testing.T, cause, address string, options ...node.Option) {
	t.Helper()
	fixture.Eventually(t, func() error {
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		defer cancel()
		_, err := tryJoin(ctx, t, address, options...)
		require.Error(t, err, "joined")
		if !errors.Is(err, node.ErrUnavailable) || !strings.Contains(err.Error(), cause) {
			return fmt.Errorf("want ErrUnavailable with %q, got: %w", cause, err)
		}
		return nil
	})
}

func TestMaxClientCnxnsIsNamedAndPasses(t *testing.T) {
	t.Parallel()
	server := fixture.ZooKeeper(t, testbed.ZKConfig{Settings: []string{"maxClientCnxns=1"}})
	occupant := fixture.Conn(t, server.Addr())
	awaitCause(t, "maxClientCnxns", server.Addr(), node.WithZKAuth(credentials))
	occupant.Close()
	join(t, server.Addr())
}

func TestThePortOfAnotherServiceIsRefused(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	serve(t, listener, func(conn net.Conn) {
		_, _ = io.WriteString(conn, "HTTP/1.1 400 Bad Request\r\n\r\n")
		_, _ = io.Copy(io.Discard, conn)
	})
	refuse(t, "not ZooKeeper's", listener.Addr().String(), node.WithZKAuth(credentials))
	refuse(t, "does not speak TLS", listener.Addr().String(), node.WithZKTLS(fixture.Certs(t).ClientConfig()))
}
