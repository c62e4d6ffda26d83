// Package httpapi serves a service.Service over HTTP. No route changes the cluster.
package httpapi

import (
	_ "embed"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/gate"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/statuspage"
)

//go:embed openapi.yaml
var openAPI string

type api struct {
	service *service.Service
	token   gate.Token
}

type route struct {
	pattern string
	handler http.HandlerFunc
	// methods is nil for Leaf's routes, which take any.
	methods []string
	// open routes need no token, as probes have none.
	open bool
}

func (a api) routes() []route {
	read := []string{http.MethodGet, http.MethodHead}
	// A link checker's HEAD must not leave a gap in invoice numbers.
	getOnly := read[:1]
	// A compressor would tie up most of a megabyte for each client that stalls.
	metrics := promhttp.HandlerFor(a.service.Metrics(), promhttp.HandlerOpts{DisableCompression: true})
	return []route{
		{pattern: "/v1/id", handler: a.oneSnowflake, methods: read},
		{pattern: "/v1/ids", handler: a.manySnowflakes, methods: read},
		{pattern: "/v1/segment/{name}", handler: a.dense(service.ModeSegment), methods: getOnly},
		{pattern: "/v1/sequence/{name}", handler: a.dense(service.ModeSequence), methods: getOnly},
		{pattern: "/v1/uuid", handler: a.uuids, methods: read},
		{pattern: "/v1/decode/{id}", handler: a.decode, methods: read},
		{pattern: "/v1/status", handler: a.status, methods: read},
		{pattern: "/healthz", handler: live, methods: read, open: true},
		{pattern: "/readyz", handler: a.ready, methods: read, open: true},
		{pattern: "/metrics", handler: metrics.ServeHTTP, methods: read},
		{pattern: "/openapi.yaml", handler: describe, methods: read},
		{pattern: "/{$}", handler: statuspage.Handler(a.service), methods: append(read, http.MethodPost)},
		{pattern: "/api/snowflake/get/{key}", handler: a.leafID(service.ModeSnowflake)},
		{pattern: "/api/segment/get/{key}", handler: a.leafID(service.ModeSegment)},
		{pattern: "/decodeSnowflakeId", handler: a.leafDecode},
		{pattern: "/cache", handler: toStatusPage},
		{pattern: "/db", handler: toStatusPage},
	}
}

// NewHandler returns the daemon's routes.
func NewHandler(issuer *service.Service, token gate.Token) http.Handler {
	a := api{service: issuer, token: token}
	mux := http.NewServeMux()
	for _, route := range append(a.routes(), route{pattern: "/", handler: noSuchRoute}) {
		mux.HandleFunc(route.pattern, a.guard(route))
		if strings.HasSuffix(route.pattern, "{key}") || route.pattern == "/decodeSnowflakeId" { // as Leaf's Spring MVC does
			mux.HandleFunc(route.pattern+"/{$}", a.guard(route))
		}
	}
	return mux
}

func (a api) guard(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		admitted := a.admits(r)
		if !admitted { // or else callers with no token could hold every connection
			w.Header().Set("Connection", "close")
		}
		switch {
		case !route.open && !admitted:
			a.service.Unauthorized()
			w.Header()["Www-Authenticate"] = []string{`Bearer realm="sfnode"`, `Basic realm="sfnode"`}
			writeJSON(w, http.StatusUnauthorized, problem{Code: "unauthorized", Error: "the token is missing or wrong; send Authorization: Bearer TOKEN"})
		case route.methods != nil && !slices.Contains(route.methods, r.Method):
			w.Header().Set("Allow", strings.Join(route.methods, ", "))
			writeJSON(w, http.StatusMethodNotAllowed, problem{Code: "method_not_allowed", Error: "use GET"})
		default:
			route.handler(w, r)
		}
	}
}

// admits also takes the token as a Basic password, which is all that a browser can send.
func (a api) admits(r *http.Request) bool {
	if !a.token.Required() {
		return true
	}
	if _, password, isBasic := r.BasicAuth(); isBasic {
		return a.token.Admits(password)
	}
	scheme, shown, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && a.token.Admits(strings.TrimSpace(shown))
}

func noSuchRoute(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusNotFound, problem{Code: service.CauseNotFound, Error: "no such route; try /v1/id, or see /openapi.yaml"})
}

func describe(w http.ResponseWriter, _ *http.Request) {
	beginReply(w, "application/yaml")
	_, _ = io.WriteString(w, openAPI)
}
