package httpapi

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/http/httpguts"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/gate"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service/servicetest"
	"github.com/sfnode/sfnode/internal/cause"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/snowflake"
)

// served returns a handler that passes each request on to a real server, and its reply back.
func served(t testing.TB, issuer *service.Service, token gate.Token) http.Handler {
	address, transport := listening(t, &Server{Service: issuer, Token: token}), &http.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	return &httputil.ReverseProxy{Transport: transport, Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.RawQuery = "http", address, r.In.URL.RawQuery
	}}
}

func listening(t testing.TB, server *Server) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server.Log = hclog.NewNullLogger()
	ctx, stopped := t.Context(), make(chan error)
	go func() { stopped <- server.Serve(ctx, listener) }()
	t.Cleanup(func() { require.NoError(t, <-stopped) })
	return listener.Addr().String()
}

// ask takes headers as name, value, name, value.
func ask(handler http.Handler, method, target string, headers ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, target, nil)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, request)
	return reply
}

func body(t *testing.T, handler http.Handler, target string) string {
	t.Helper()
	reply := ask(handler, http.MethodGet, target)
	require.Equal(t, http.StatusOK, reply.Code, reply.Body)
	return reply.Body.String()
}

func list[ID any](t *testing.T, handler http.Handler, target string) []ID {
	t.Helper()
	var reply struct{ IDs []ID }
	require.NoError(t, json.Unmarshal([]byte(body(t, handler, target)), &reply))
	return reply.IDs
}

func TestListsOfEveryLengthAreWhole(t *testing.T) {
	t.Parallel()
	handler := served(t, servicetest.New(t, nil).Service, gate.Token{})
	// 1,117 IDs of 19 digits fill one chunk.
	for _, count := range []int{1, 2, 1024, 1025, 1116, 1117, 1118, 1119, service.MaxCount} {
		ids := list[snowflake.ID](t, handler, fmt.Sprint("/v1/ids?count=", count))
		require.True(t, slices.IsSorted(ids))
		require.Equal(t, count, len(slices.Compact(ids)))
	}
}

func TestSegmentsAreDenseAndNeverCreatedByARequest(t *testing.T) {
	t.Parallel()
	rig := servicetest.New(t, nil)
	handler := served(t, rig.Service, gate.Token{})
	require.Equal(t, "1", body(t, handler, "/v1/segment/orders"))
	require.Equal(t, http.StatusMethodNotAllowed, ask(handler, http.MethodHead, "/v1/segment/orders").Code)
	require.Equal(t, []string{"2", "3", "4"}, list[string](t, handler, "/v1/segment/orders?count=3"))

	require.Len(t, list[string](t, handler, "/v1/segment/orders?count=10000"), 10_000, "of one to five digits")
	require.Equal(t, "10005", body(t, handler, "//v1/segment/orders"))

	const odd = "发票/2026 <a>?%"
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodGet} {
		reply := ask(handler, method, "/v1/segment/"+url.PathEscape(odd))
		require.Contains(t, []int{http.StatusNotFound, http.StatusMethodNotAllowed}, reply.Code)
		require.Empty(t, reply.Header().Get("Retry-After"))
	}
	require.NoError(t, rig.Segments.Create(t.Context(), odd, 500, 10))
	require.Equal(t, "500", body(t, handler, "/v1/segment/"+url.PathEscape(odd)))
	require.Equal(t, http.StatusBadRequest, ask(handler, http.MethodGet, "/v1/segment/"+strings.Repeat("n", 129)).Code)
}

func TestUUIDs(t *testing.T) {
	t.Parallel()
	handler := served(t, service.New(service.Config{}), gate.Token{})
	require.EqualValues(t, 7, uuid.MustParse(body(t, handler, "/v1/uuid")).Version())
	require.EqualValues(t, 4, uuid.MustParse(body(t, handler, "/v1/uuid?version=4")).Version())
	ids := list[string](t, handler, "/v1/uuid?count=5000")
	require.True(t, slices.IsSorted(ids))
	require.Len(t, slices.Compact(ids), 5000)
	for _, query := range []string{"version=1", "version=", "version=4&version=7", "count=100001"} {
		require.Equal(t, http.StatusBadRequest, ask(handler, http.MethodGet, "/v1/uuid?"+query).Code, query)
	}
}

func TestStatusAndDecode(t *testing.T) {
	t.Parallel()
	handler := served(t, servicetest.New(t, nil, node.WithWorkerID(569)).Service, gate.Token{})
	require.Contains(t, body(t, handler, "/v1/status"), `"name":"api-1","worker":569,"datacenter":17,"machine":25,`)
	require.Contains(t, body(t, handler, "/v1/decode/"+body(t, handler, "/v1/id")), `"worker":569,`)
	require.JSONEq(t, `{"id":"175928847299117063","time":"2016-04-30T11:18:25.796Z","unix_ms":1462015105796,"worker":32,"datacenter":1,"machine":0,"sequence":7}`,
		body(t, handler, "/v1/decode/175928847299117063?layout=discord"))
	require.Contains(t, body(t, handler, "/v1/decode/1050118621198920000"), `"id":"1050118621198920000"`)
	require.Contains(t, ask(handler, http.MethodGet, "/v1/decode/1.05012E+18").Body.String(), "spreadsheet")
	require.Regexp(t, `spreadsheet.*"others":.*"1050118621198921728"`, ask(handler, http.MethodGet, "/v1/decode/1.05012E+18%0A1050118621198921728").Body.String())
}

func TestLeafsRoutes(t *testing.T) {
	t.Parallel()
	handler := served(t, servicetest.New(t, nil).Service, gate.Token{})
	require.Regexp(t, `\A\d{19}\z`, ask(handler, http.MethodPost, "/api/snowflake/get/anything").Body.String())
	require.Equal(t, "1", ask(handler, http.MethodDelete, "/api/segment/get/orders").Body.String())
	require.Equal(t, http.StatusInternalServerError, ask(handler, http.MethodGet, "/api/segment/get/typo").Code)

	id, err := snowflake.Twitter().Compose(snowflake.Parts{Time: time.UnixMilli(1567733700834), Worker: 39, Sequence: 3448})
	require.NoError(t, err)
	local := time.UnixMilli(1567733700834).Format(time.DateTime)
	require.JSONEq(t, `{"timestamp":"1567733700834(`+local+`.834)","sequenceId":"3448","workerId":"39"}`,
		body(t, handler, "/decodeSnowflakeId?snowflakeId="+id.String()))
	require.Contains(t, body(t, handler, "/decodeSnowflakeId?snowflakeId=x"), `{"errorMsg":`)

	server := httptest.NewServer(handler)
	defer server.Close()
	for _, page := range []string{"/cache", "/db"} {
		reply, err := http.Get(server.URL + page)
		require.NoError(t, err)
		require.NoError(t, reply.Body.Close())
		require.Equal(t, "/ 200 OK", reply.Request.URL.Path+" "+reply.Status)
	}
}

func TestADisabledModeNeverAnswersZero(t *testing.T) {
	t.Parallel()
	handler := served(t, service.New(service.Config{}), gate.Token{})
	for _, target := range []string{"/api/snowflake/get/k", "/api/segment/get/k"} {
		reply := ask(handler, http.MethodGet, target)
		require.Equal(t, http.StatusInternalServerError, reply.Code)
		require.Contains(t, reply.Body.String(), "turned off")
	}
}

func TestTheToken(t *testing.T) {
	t.Parallel()
	handler := served(t, servicetest.New(t, nil).Service, gate.NewToken("s3cret"))
	for authorization, admitted := range map[string]bool{
		"Bearer s3cret": true, "bearer  s3cret": true, "Basic dTpzM2NyZXQ=": true,
		"": false, "Bearer": false, "Bearer s3cre": false, "Bearer s3cret2": false, "s3cret": false, "Basic czNjcmV0Og==": false,
	} {
		require.Equal(t, admitted, ask(handler, http.MethodGet, "/v1/id", "Authorization", authorization).Code == http.StatusOK, authorization)
	}
}

func TestCallersAreCountedByName(t *testing.T) {
	t.Parallel()
	handler := served(t, servicetest.New(t, nil).Service, gate.Token{})
	ask(handler, http.MethodGet, "/v1/ids?count=7", "X-Sfnode-Client", "billing", "User-Agent", "okhttp/4.12")
	ask(handler, http.MethodGet, "/v1/id", "User-Agent", "okhttp/4.12")
	metrics := body(t, handler, "/metrics")
	require.Contains(t, metrics, `sfnode_ids_issued_total{client="billing",mode="snowflake"} 7`+"\n")
	require.Contains(t, metrics, `sfnode_ids_issued_total{client="okhttp",mode="snowflake"} 1`+"\n")
}

func FuzzRequests(f *testing.F) {
	for _, seed := range []string{
		"/v1/ids?count=%zz", "/v1/ids?count=1;count=2", "/v1/segment/%00", "/v1/segment/%ff?count=1", "/v1/decode/-1?layout=time=99",
		"/?id=%3Cscript%3E&layout=%3Cscript%3E", "/?id=18446744073709551615&layout=discord", "/?id=1&layout=sonyflake", "/v1//id", "/x",
	} {
		f.Add(seed, "agent/1")
	}
	handler := served(f, servicetest.New(f, nil).Service, gate.Token{})
	f.Fuzz(func(t *testing.T, target, agent string) {
		parsed, err := url.ParseRequestURI(target)
		if err != nil || target[0] != '/' || strings.Contains(target, " ") || len(target)+len(agent) > 4096 || !httpguts.ValidHeaderFieldValue(agent) {
			return
		}
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, &http.Request{Method: http.MethodGet, URL: parsed, Header: http.Header{"User-Agent": {agent}}, Body: http.NoBody})
		if reply.Code >= http.StatusBadRequest {
			var shape problem
			require.NoError(t, json.Unmarshal(reply.Body.Bytes(), &shape))
			require.Contains(t, []string{cause.BadRequest, cause.NotFound}, shape.Code)
		}
		require.LessOrEqual(t, strings.Count(reply.Body.String(), "<script"), 1, "the page has one script of its own")
	})
}
