package httpapi

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/gate"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service/servicetest"
)

// exchange returns all that is said to one request, in which | ends a line and PORT is the server's.
func exchange(t *testing.T, address, head, body string) string {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	require.NoError(t, err)
	defer conn.Close()
	_, port, _ := net.SplitHostPort(address)
	_, err = io.WriteString(conn, strings.NewReplacer("|", "\r\n", "PORT", port).Replace(head+"||")+body)
	require.NoError(t, err)
	reply, err := io.ReadAll(conn)
	require.NoError(t, err)
	return string(reply)
}

func TestOtherSitesCannotUseTheDaemonThroughABrowser(t *testing.T) {
	t.Parallel()
	address := listening(t, &Server{Service: servicetest.New(t, nil).Service, PlainLoopback: true})
	const browser, local, id, page = "|User-Agent: Mozilla/5.0", "|Host: localhost:PORT", "GET /v1/segment/orders HTTP/1.0", "GET / HTTP/1.0"
	for request, status := range map[string]string{
		id + browser + local + "|Sec-Fetch-Site: cross-site":                                    "403",
		id + browser + local + "|Accept: image/avif,*/*":                                        "403",
		id + browser + local + "|Referer: http://other.example/":                                "403",
		id + browser + local + "|Origin: null":                                                  "403",
		id + browser + local + "|Sec-Fetch-Site: none":                                          "200",
		id + browser + local + "|Referer: http://localhost:3000/":                               "200",
		id + browser + local + "|Referer: http://ids.example/|X-Forwarded-For: 192.0.2.1":       "200",
		id + "|Host: sfnode.default.svc:PORT|User-Agent: Java/17|Referer: http://shop.example/": "200",
		page + browser + local + "|Sec-Fetch-Site: cross-site":                                  "200",
		page + browser + "|Host: [::1]:PORT":                                                    "200",
		page + browser + "|Host: other.example:PORT":                                            "403",
		page + browser + "|Host: 0.0.0.0:PORT":                                                  "403",
		page + browser + "|Host: other.example:PORT|X-Forwarded-For: 192.0.2.1":                 "403",
		page + browser + "|Host: ids.example|X-Forwarded-For: 192.0.2.1":                        "200",
		page + browser + "|Host: ids.example:PORT|Via: 1.1 proxy":                               "200",
		"GET /healthz HTTP/1.0" + browser + "|Host: other.example":                              "200",
	} {
		require.Regexp(t, `\AHTTP/1.. `+status, exchange(t, address, request, ""), request)
	}
	require.Regexp(t, `\n5\z`, exchange(t, address, id, ""), "a refusal uses up no ID")
}

func TestABrowserIsToldHowToGiveTheToken(t *testing.T) {
	t.Parallel()
	reply := ask(served(t, servicetest.New(t, nil).Service, gate.NewToken("s3cret")), http.MethodGet, "/", "User-Agent", "Mozilla/5.0", "Accept", "text/html,*/*")
	require.Equal(t, http.StatusUnauthorized, reply.Code)
	require.Contains(t, reply.Header().Values("Www-Authenticate")[1], "Basic")
	require.Contains(t, reply.Body.String(), "the token as the password")
}

func TestALongBodyIsNotTakenForARequest(t *testing.T) {
	t.Parallel()
	address := listening(t, &Server{Service: servicetest.New(t, nil).Service})
	const post = "POST /api/segment/get/orders HTTP/1.1|Host: sfnode|"
	body := strings.Repeat("GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n", 1<<15)
	require.Regexp(t, `(?s)\AHTTP/1.1 200 .*Connection: close.*\n1\z`, exchange(t, address, post+"Content-Length: 1114112", body))
	require.Regexp(t, `\AHTTP/1.1 413 `, exchange(t, address, post+"Transfer-Encoding: chunked", "110000\r\n"+body))
}

func TestOnlyAxiosGetsAStringAndOnlyWhereItWouldRound(t *testing.T) {
	t.Parallel()
	handler := served(t, servicetest.New(t, nil).Service, gate.Token{})
	for _, path := range []string{"/v1/id", "/api/snowflake/get/key"} {
		require.Regexp(t, `\A"\d{19}"\z`, ask(handler, http.MethodGet, path, "User-Agent", "axios/1.7.2").Body.String())
		require.Regexp(t, `\A"\d{19}"\z`, ask(handler, http.MethodGet, path, "Accept", "application/json, text/plain, */*").Body.String())
		require.Regexp(t, `\A\d{19}\z`, ask(handler, http.MethodGet, path, "Accept", "application/json, application/*+json").Body.String())
	}
	require.Equal(t, "1", ask(handler, http.MethodGet, "/v1/segment/orders", "User-Agent", "axios/1.7.2").Body.String())
}
