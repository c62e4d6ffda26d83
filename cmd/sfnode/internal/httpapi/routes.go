// Package httpapi serves a service.Service over HTTP. No route changes the cluster.
package httpapi

import (
	"bytes"
	"context"
	_ "embed"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/valyala/fasthttp/fasthttpadaptor"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/statuspage"
	"github.com/sfnode/sfnode/internal/cause"
)

//go:embed openapi.yaml
var openAPI string

type route struct {
	// pattern may have a variable as its last part.
	pattern string
	handler func(*call)
	// methods is nil for Leaf's routes, which take any, and a slash at the end.
	methods []string
	// A probe needs no token, and is answered at the limit on connections too.
	probe bool
	// issues marks a route that uses up IDs.
	issues bool
}

func (s *Server) routes() []route {
	read := []string{http.MethodGet, http.MethodHead}
	// A link checker's HEAD must not leave a gap in invoice numbers.
	getOnly := read[:1]
	// A compressor would tie up most of a megabyte for each client that stalls.
	metrics := promhttp.HandlerFor(s.Service.Metrics(), promhttp.HandlerOpts{DisableCompression: true})
	return []route{
		{pattern: "/v1/id", handler: s.issuing(service.ModeSnowflake, s.oneSnowflake), methods: read, issues: true},
		{pattern: "/v1/ids", handler: s.issuing(service.ModeSnowflake, s.manySnowflakes), methods: read, issues: true},
		{pattern: "/v1/segment/{name}", handler: s.issuing(service.ModeSegment, s.ids), methods: getOnly, issues: true},
		{pattern: "/v1/sequence/{name}", handler: s.issuing(service.ModeSequence, s.ids), methods: getOnly, issues: true},
		{pattern: "/v1/number/{name}", handler: s.issuing(service.ModeNumber, s.numbers), methods: getOnly, issues: true},
		{pattern: "/v1/uuid", handler: s.issuing(service.ModeUUID, s.uuids), methods: read, issues: true},
		{pattern: "/v1/decode/{id}", handler: s.decode, methods: read},
		{pattern: "/v1/status", handler: s.status, methods: read},
		{pattern: "/healthz", handler: live, methods: read, probe: true},
		{pattern: "/readyz", handler: s.ready, methods: read, probe: true},
		{pattern: "/metrics", handler: adapted(metrics), methods: read},
		{pattern: "/openapi.yaml", handler: describe, methods: read},
		{pattern: "/", handler: adapted(statuspage.Handler(s.Service)), methods: append(read, http.MethodPost)},
		{pattern: "/api/snowflake/get/{key}", handler: s.leafID(service.ModeSnowflake), issues: true},
		{pattern: "/api/segment/get/{key}", handler: s.leafID(service.ModeSegment), issues: true},
		{pattern: "/decodeSnowflakeId", handler: s.leafDecode},
		{pattern: "/cache", handler: toStatusPage},
		{pattern: "/db", handler: toStatusPage},
	}
}

// adapted hides fasthttp's context, which is used again for another request while a handler's goroutines may still hold it.
func adapted(handler http.Handler) func(*call) {
	serve := fasthttpadaptor.NewFastHTTPHandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(w, r.WithContext(context.Background()))
	})
	return func(c *call) { serve(c.http) }
}

// router holds the routes by their path, or by what comes before their variable.
type router struct{ fixed, variable map[string]*route }

func newRouter(routes []route) router {
	r := router{fixed: map[string]*route{}, variable: map[string]*route{}}
	for _, route := range routes {
		if prefix, _, varies := strings.Cut(route.pattern, "{"); varies {
			r.variable[prefix] = &route
		} else {
			r.fixed[prefix] = &route
		}
	}
	return r
}

var noSuchRoute = &route{handler: func(c *call) {
	c.problem(http.StatusNotFound, cause.NotFound, "no such route; try /v1/id, or see /openapi.yaml")
}}

// find sets the call's path and value. It splits before it unescapes, since a name may hold a slash.
func (r router) find(c *call) *route {
	c.path = c.http.URI().PathOriginal()
	if found := r.fixed[string(c.path)]; found != nil {
		return found
	}
	whole, slashed := bytes.CutSuffix(c.path, []byte("/"))
	if bytes.Contains(c.path, []byte("//")) || bytes.Contains(c.path, []byte("/.")) { // as from a base URL that ends in a slash
		whole = []byte(path.Clean(string(c.path)))
	}
	last := bytes.LastIndexByte(whole, '/') + 1
	found := r.variable[string(whole[:last])]
	if found == nil {
		found = r.fixed[string(whole)]
	}
	if found == nil || slashed && found.methods != nil && found.pattern != "/" {
		return noSuchRoute
	}
	var err error
	if c.value, err = url.PathUnescape(string(whole[last:])); err != nil {
		return &route{handler: func(c *call) { c.fail(service.BadRequest(err)) }}
	}
	return found
}

func describe(c *call) {
	c.begin("application/yaml")
	c.http.SetBodyString(openAPI)
}
