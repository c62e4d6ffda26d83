package daemon_test

import (
	"errors"
	"html"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// browse returns the DOM that Chromium makes of a page, and fails if the page
// tried anything that its content security policy forbids.
func (d daemon) browse(path string) string {
	d.t.Helper()
	home := d.t.TempDir()
	cmd := tool(d.t, "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--user-data-dir="+home,
		"--no-proxy-server", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--enable-logging=stderr", "--dump-dom", d.url+path)
	cmd.Env = append(cmd.Environ(), "HOME="+home)
	result := fixture.Run(d.t, cmd)
	require.Zero(d.t, result.ExitCode, result.Stderr)
	require.NotContains(d.t, result.Stderr, "Content Security Policy")
	return result.Stdout
}

var tag = regexp.MustCompile(`<(?:"[^"]*"|[^">])*>`)

// textOf returns the words of a section, as a reader sees them.
func textOf(t *testing.T, dom, section string) string {
	t.Helper()
	_, rest, found := strings.Cut(dom, `<section id="`+section+`">`)
	require.True(t, found, "no section %s in %s", section, dom)
	inside, _, _ := strings.Cut(rest, "</section>")
	return strings.Join(strings.Fields(html.UnescapeString(tag.ReplaceAllString(inside, " "))), " ")
}

func TestTheStatusPageInChromium(t *testing.T) {
	t.Parallel()
	const hostile = `"'></title><script>alert(1)</script><img src=x>&amp;`
	sh := newZooKeeperShell(t).with("SFNODE_CLUSTER="+hostile, "SFNODE_WORKERS=0-7")
	sh.ok("segment", "create", hostile, "--start", "5000", "--step", "100")
	sh.ok("sequence", "create", hostile)
	sh.serve("--name", "gone", "--worker-id", "5", "--zk-session-timeout", "2s").Kill()
	d := sh.serve("--name", hostile, "--worker-id", "2")
	d.body("/v1/segment/"+url.PathEscape(hostile), "X-Sfnode-Client", hostile)
	fixture.Eventually(t, func() error { // not in the browser, which may take longer to start than the reservation lasts
		if workers := textOf(t, d.body("/"), "workers"); !strings.Contains(workers, "1 live 1 reserved 6 free") || !strings.Contains(workers, "5 reserved gone") {
			return errors.New(workers)
		}
		return nil
	})

	dom := d.browse("/cache")
	require.Contains(t, dom, ">Issuing<")
	require.Contains(t, textOf(t, dom, "node"), "Cluster "+hostile)
	require.Contains(t, textOf(t, dom, "workers"), "2 live "+hostile+" "+d.httpAddr())
	require.Contains(t, textOf(t, dom, "segments"), hostile+" 5,")
	require.Contains(t, textOf(t, dom, "sequences"), hostile+" 1 2,147,483,646")
	require.Contains(t, d.body("/db"), `<section id="segments">`)

	refused := d.browse("/?layout=" + url.QueryEscape(hostile) + "&id=" + url.QueryEscape("<script>"))
	require.Contains(t, textOf(t, refused, "decode"), `"<script>" is not an ID`)
	for _, element := range tag.FindAllString(dom+refused, -1) {
		require.NotRegexp(t, `^<(script|img|iframe|object)|^<\w+[^"]* (src|href|action)="(\w+:)?//`, element)
	}

	decoded := textOf(t, d.browse("/?id=+1050118621198921728%2C&layout="), "decode")
	require.Contains(t, decoded, "time, 41 bits 2018-10-10T20:19:24.211Z")
	require.Contains(t, decoded, "0101011011 worker, 10 bits 347 datacenter 10, machine 27")
}
