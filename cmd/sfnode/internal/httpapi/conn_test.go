package httpapi

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
)

func TestAProbeMayEndItsLinesWithLF(t *testing.T) {
	address := listening(t, &Server{Service: service.New(service.Config{})})
	for sent, statuses := range map[string][]int{
		"GET /healthz HTTP/1.0\n\n":              {200},
		"GET /healthz HTTP/1.1\nHost: a\n\n":     {200},
		"GET /healthz HTTP/1.1\r\nHost: a\r\n\n": {200},
		// A body that grew would spoil the next request.
		"POST /cache HTTP/1.1\nHost: a\nContent-Length: 4\n\n\n\n\nxGET /healthz HTTP/1.0\r\n\r\n": {302, 200},
	} {
		probe, err := net.Dial("tcp", address)
		require.NoError(t, err)
		require.NoError(t, probe.SetDeadline(time.Now().Add(time.Minute)))
		_, err = io.WriteString(probe, sent)
		require.NoError(t, err)
		replies := bufio.NewReader(probe)
		for _, status := range statuses {
			reply, err := http.ReadResponse(replies, nil)
			require.NoError(t, err, "%q", sent)
			require.NoError(t, reply.Body.Close())
			require.Equal(t, status, reply.StatusCode, "%q", sent)
		}
		require.NoError(t, probe.Close())
	}
}
