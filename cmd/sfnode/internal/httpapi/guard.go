package httpapi

import (
	"bytes"
	"encoding/base64"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/valyala/fasthttp"
)

// dispatch hands a call to its route, or refuses it.
func (s *Server) dispatch(c *call) {
	route, header, reply := s.router.find(c), &c.http.Request.Header, &c.http.Response.Header
	admitted := s.admits(header)
	if !admitted || c.conn.spare { // or else callers with no token could hold every connection
		reply.SetConnectionClose()
	}
	switch {
	case !route.probe && c.conn.spare:
		reply.Set("Retry-After", "1")
		c.problem(http.StatusServiceUnavailable, "overloaded", "too many connections; see --max-connections")
	case !route.probe && !admitted:
		s.Service.Unauthorized()
		askForToken(c)
	case !route.probe && s.PlainLoopback && !s.Token.Required() && isRebound(c):
		c.problem(http.StatusForbidden, "forbidden", "with no token, a browser must call this daemon localhost or 127.0.0.1; "+
			"behind a proxy, have the proxy send X-Forwarded-For or Via, or give the daemon a --token")
	case route.issues && isCrossSite(header):
		c.problem(http.StatusForbidden, "forbidden", "a page of another site may not take IDs; ask from your server, or type this address into the browser")
	case route.methods != nil && !slices.ContainsFunc(route.methods, func(method string) bool { return method == string(header.Method()) }):
		reply.Set("Allow", strings.Join(route.methods, ", "))
		c.problem(http.StatusMethodNotAllowed, "method_not_allowed", "use GET")
	default:
		route.handler(c)
	}
}

// admits also takes the token as a Basic password, which is all that a browser can send.
func (s *Server) admits(header *fasthttp.RequestHeader) bool {
	if !s.Token.Required() {
		return true
	}
	scheme, shown, _ := strings.Cut(string(header.Peek("Authorization")), " ")
	if strings.EqualFold(scheme, "Basic") {
		pair, err := base64.StdEncoding.DecodeString(shown)
		_, password, _ := strings.Cut(string(pair), ":")
		return err == nil && s.Token.Admits(password)
	}
	return strings.EqualFold(scheme, "Bearer") && s.Token.Admits(strings.TrimSpace(shown))
}

// askForToken makes a browser ask for a password. A person who cancels that reads the text.
func askForToken(c *call) {
	c.http.Response.Header.Add("Www-Authenticate", `Bearer realm="sfnode"`)
	c.http.Response.Header.Add("Www-Authenticate", `Basic realm="sfnode", charset="UTF-8"`)
	if header := &c.http.Request.Header; isBrowser(header) && bytes.HasPrefix(header.Peek("Accept"), []byte("text/html")) {
		c.http.SetStatusCode(http.StatusUnauthorized)
		c.sendText("This sfnode daemon needs its token.\n\nReload this page. When the browser asks, type any user name, and the token as the password.\n" +
			"Whoever runs the daemon has set the token with --token or --token-file.\n")
		return
	}
	c.problem(http.StatusUnauthorized, "unauthorized", "the token is missing or wrong; send Authorization: Bearer TOKEN")
}

func isBrowser(header *fasthttp.RequestHeader) bool {
	return bytes.HasPrefix(header.UserAgent(), []byte("Mozilla/")) || header.Peek("Sec-Fetch-Site") != nil
}

// isCrossSite believes Sec-Fetch-Site, which no page can set. Browsers send it only to loopback and over TLS.
// Elsewhere an image gives itself away, and so does a page whose own host is not the one that it calls.
func isCrossSite(header *fasthttp.RequestHeader) bool {
	if site := header.Peek("Sec-Fetch-Site"); site != nil {
		return string(site) == "cross-site"
	}
	if !isBrowser(header) {
		return false
	}
	page := header.Peek("Origin")
	if page == nil {
		page = header.Referer()
	}
	if len(page) > 0 && !isForwarded(header) { // a proxy may have changed Host
		from, err := url.Parse(string(page))
		return err != nil || !strings.EqualFold(from.Hostname(), hostOf(header).Hostname())
	}
	return bytes.HasPrefix(header.Peek("Accept"), []byte("image/"))
}

// isRebound finds a page whose site has pointed its own name at loopback, and so may read our replies.
// Such a page can send a proxy's headers, all but Via. Its Host has our port, though, and a proxy's has the proxy's.
func isRebound(c *call) bool {
	header := &c.http.Request.Header
	if !isBrowser(header) || header.Peek("Via") != nil {
		return false
	}
	host := hostOf(header)
	if name := strings.ToLower(host.Hostname()); name == "localhost" || strings.HasSuffix(name, ".localhost") || net.ParseIP(name).IsLoopback() {
		return false
	}
	return !isForwarded(header) || host.Port() == strconv.Itoa(c.conn.LocalAddr().(*net.TCPAddr).Port)
}

func isForwarded(header *fasthttp.RequestHeader) bool {
	return slices.ContainsFunc([]string{"Via", "Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-Ip"},
		func(name string) bool { return header.Peek(name) != nil })
}

func hostOf(header *fasthttp.RequestHeader) *url.URL { return &url.URL{Host: string(header.Host())} }
