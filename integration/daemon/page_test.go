package daemon_test

import (
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

var tag = regexp.MustCompile(`<(?:"[^"]*"|[^">])*>`)

// textOf returns the words of a section, as a reader sees them.
func textOf(t *testing.T, dom, section string) string {
	t.Helper()
	_, rest, found := strings.Cut(dom, `<section id="`+section+`"`)
	require.True(t, found, "no section %s in %s", section, dom)
	inside, _, _ := strings.Cut(rest[strings.Index(rest, ">")+1:], "</section>")
	return strings.Join(strings.Fields(html.UnescapeString(tag.ReplaceAllString(inside, " "))), " ")
}

func TestTheStatusPageInChromium(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	for _, scene := range []func(*testing.T, browser){usersTextStaysText, pastedTextIsPosted, anOpenTabFollowsAnOutage} {
		scene(t, b)
	}
}

func usersTextStaysText(t *testing.T, b browser) {
	const hostile = `"'></title></textarea><script>alert(1)</script><img src=x>&amp;`
	literal := regexp.QuoteMeta(hostile)
	sh := newZooKeeperShell(t).with("SFNODE_CLUSTER="+hostile, "SFNODE_WORKERS=0-7")
	sh.ok("segment", "create", hostile, "--start", "5000", "--step", "100")
	sh.ok("sequence", "create", hostile)
	sh.serve("--name", "gone", "--worker-id", "5", "--zk-session-timeout", "2s", "--min-reservation", "5m").Kill()
	d := sh.serve("--name", hostile, "--worker-id", "2", "--number", "ticket=<b>{key}-{n}")
	d.body("/v1/number/ticket?key=acme")
	d.body("/v1/segment/"+url.PathEscape(hostile), "X-Sfnode-Client", hostile)

	b.open(d.url+"/cache", 1280, 800)
	b.await("#health", "^Issuing$")
	b.await("#node", "Cluster "+literal)
	b.await("#workers", `read \d+s ago.* 1 live 1 reserved 6 free.* 2 live `+literal+" "+d.httpAddr()+".* 5 reserved gone")
	b.await("#segments", literal+" 5,")
	b.await("#numbers", `ticket <b>\{key\}-\{n\} 1 \d+ usable`)
	b.await("#sequences", literal+" 1 2,147,483,646 usable")
	b.decode(string(quoted(hostile)))
	b.await("#decode", "is not an ID")
	require.Equal(t, hostile, b.eval(`$("textarea").value`))
	require.Equal(t, "1", b.eval(`document.querySelectorAll("script, img, iframe, object").length`))
	require.Contains(t, d.body("/db"), `<section id="segments"`)
}

func pastedTextIsPosted(t *testing.T, b browser) {
	d := newShell(t).serve()
	b.open(d.url, 1280, 800)
	b.await("#workers", "1 live 0 reserved 1023 free")
	require.Equal(t, "true", b.eval(`$("#members").getBoundingClientRect().bottom < 600`), "several nodes fit on the first screen")

	for range 2 {
		b.decode(`"1050118621198921728,"`)
		b.await("#decode", "time, 41 bits 2018-10-10T20:19:24.211Z .* 0101011011 worker, 10 bits 347 datacenter 10, machine 27")
	}
	csv := "id,customer,transaction\n"
	for _, id := range d.ids(210) {
		csv += fmt.Sprintf("%v,Customer Name <customer@example.com>,1\n", id)
	}
	b.decode(string(quoted(csv + "1.05012E+18,,4200001234202612301234567890")))
	b.await("#decode", `line 212: "1.05012E\+18" was rounded.*line 212: "4200001234202612301234567890" is not an ID`)
	require.Equal(t, "211", b.eval(`$("#ids").rows.length`))
	require.Equal(t, d.url+"/#decode", b.eval("location.href"))
}

func anOpenTabFollowsAnOutage(t *testing.T, b browser) {
	server := fixture.ZooKeeper(t, testbed.ZKConfig{})
	sh := newShell(t).with("SFNODE_ZK="+server.Addr(), "SFNODE_OUTAGE_BUDGET=4s")
	sh.ok("sequence", "create", "invoices")
	d, other := sh.serve(), sh.serve("--name", "other")
	d.body("/v1/sequence/invoices?count=5")
	b.open(d.url, 390, 800)
	b.await("#members", "live other")
	b.eval(`getSelection().selectAllChildren($("h1"))`) // as after copying the node's name

	require.NoError(t, server.Kill(t.Context()))
	other.Kill()
	b.await("#health", "^Not issuing$")
	b.await("#members", `unknown other \S+ 0s`)
	stranger := sh.with("XDG_STATE_HOME=" + t.TempDir()).start()
	require.Regexp(t, "read as twitter.*2018-10-10T20:19:24.211Z", textOf(t, stranger.body("/?id=1050118621198921728"), "decode"))
	stranger.Kill()

	require.NoError(t, server.Wipe(t.Context()))
	b.await("#sequences tr.bad", "invoices.*sequence raise --all --by")
	b.await("#health", "^Counters that do not issue: 1$")
	require.Equal(t, "390", b.eval(`Math.max(390, document.documentElement.scrollWidth, $("#sequences tr.bad td:last-child").getBoundingClientRect().right)`))

	d.Kill()
	b.await("#health", `^No answer from the daemon. This page is \d+s old$`)
}
