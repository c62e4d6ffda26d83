package secured_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/coordinator"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/internal/zkclient"
	"github.com/sfnode/sfnode/kerberos"
	"github.com/sfnode/sfnode/node"
)

// realm is a KDC and a ZooKeeper server that trusts it.
type realm struct {
	*testbed.KDC
	server *testbed.ZooKeeper
}

func (r realm) login(t *testing.T, config kerberos.Config) kerberos.Login {
	t.Helper()
	if config.Krb5Conf == "" {
		config.Krb5Conf = r.Krb5Conf()
	}
	login, err := kerberos.New(config)
	require.NoError(t, err)
	return login
}

func (r realm) with(t *testing.T, config kerberos.Config) node.Option {
	t.Helper()
	return node.WithZKKerberos(r.login(t, config))
}

func (r realm) add(t *testing.T, name string, options ...string) kerberos.Config {
	t.Helper()
	keytab, err := r.AddPrincipal(t.Context(), name, options...)
	require.NoError(t, err)
	return kerberos.Config{Keytab: keytab}
}

// awaitExpiry waits until the first ticket for ZooKeeper that name got, which lasts for life, has ended and been replaced.
func (r realm) awaitExpiry(t *testing.T, name string, life time.Duration) {
	t.Helper()
	issued, end := regexp.MustCompile(`ISSUE: .* `+name+`@\S+ for zookeeper/`), time.Now().Add(life)
	fixture.Eventually(t, func() error {
		if count := len(issued.FindAllString(r.Logs(), -1)); count < 2 || time.Now().Before(end) {
			return fmt.Errorf("the KDC has issued %d tickets", count)
		}
		return nil
	})
}

func TestKerberos(t *testing.T) {
	t.Parallel()
	var r realm
	r.KDC, r.server = fixture.KDC(t, testbed.ServerTLS, "app", "sfnode/h1", "sfnode/h2", "sfnode/h3")
	for name, test := range map[string]func(*testing.T, realm){
		"ProtectsTheClusterOfASharedPrincipal": testSharedPrincipal,
		"LetsSeveralHostsShareACluster":        testSeveralHosts,
		"LetsHostsShareAPassword":              testHostsWithAPassword,
		"ReconnectsAfterATicketHasExpired":     testKeytabRenewal,
		"RenewsATicketCache":                   testCacheRenewal,
		"NamesAnExpiredTicketCache":            testExpiredCache,
		"ReconnectsWhileTheKDCIsDown":          testKDCDown,
		"NamesEachCause":                       testKerberosRefusals,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, r)
		})
	}
}

func testSharedPrincipal(t *testing.T, r realm) {
	chroot := newChroot()
	app := r.with(t, kerberos.Config{Keytab: r.Keytab("app"), Principal: "app"})
	if testbed.ZKBefore("3.5") { // which has no TLS
		join(t, r.server.Addr()+chroot, app)
	} else {
		join(t, r.server.TLSAddr()+chroot, app, node.WithZKTLS(r.server.Certs().ClientConfig()))
	}
	stranger := fixture.Conn(t, r.server.Addr())
	for _, znode := range walk(t, stranger, chroot) {
		_, err := stranger.Set(znode, nil, -1)
		assert.ErrorIs(t, err, zk.ErrNoAuth, znode)
	}
}

func testSeveralHosts(t *testing.T, r realm) {
	ctx, address := fixture.Context(t), r.server.Addr()+newChroot()
	host := func(name string) kerberos.Login { return r.login(t, kerberos.Config{Keytab: r.Keytab(name)}) }
	h1, h2 := host("sfnode/h1"), host("sfnode/h2")
	join(t, address, node.WithZKKerberos(h1))
	join(t, address, node.WithZKKerberos(h2), node.WithName("second"))

	admin, err := zkclient.New(zkclient.Config{Addresses: []string{address}, Kerberos: h1})
	require.NoError(t, err)
	defer admin.Close()
	var writers zkclient.Writers
	fixture.Eventually(t, func() error {
		lockedOut, err := admin.LockedOut(ctx, "default", writers)
		if want := `"second" (sasl:sfnode/h2@` + testbed.Realm + ")"; err == nil && strings.Join(lockedOut, "") != want {
			return fmt.Errorf("want %s locked out, got %q", want, lockedOut)
		}
		return err
	})
	require.NoError(t, writers.Add("sasl:sfnode/h2@"+testbed.Realm))
	_, err = admin.Protect(ctx, "default", writers, nil)
	require.NoError(t, err)

	useCounters(t, address, coordinator.Config{Kerberos: h1}, coordinator.Config{Kerberos: h2})
	open, err := admin.OpenZnodes(ctx, "default")
	require.NoError(t, err)
	assert.Empty(t, open)
	refuse(t, "--allow sasl:NAME", address, node.WithZKKerberos(host("sfnode/h3")))
}

func testHostsWithAPassword(t *testing.T, r realm) {
	address := r.server.Addr() + newChroot()
	for _, name := range []string{"sfnode/h1", "sfnode/h2"} {
		join(t, address, r.with(t, kerberos.Config{Keytab: r.Keytab(name)}), node.WithZKAuth(credentials))
	}
	refuse(t, "ACL denies", address, r.with(t, kerberos.Config{Keytab: r.Keytab("sfnode/h3")}))
}

// reconnectsAfter joins, lets meanwhile happen, and demands a new session that may write.
func (r realm) reconnectsAfter(t *testing.T, config kerberos.Config, meanwhile func()) {
	t.Helper()
	proxy := fixture.Proxy(t, r.server.Addr())
	n := join(t, proxy.Addr()+newChroot(), r.with(t, config), node.WithOutageBudget(2*time.Second))
	meanwhile()
	before := proxy.Accepted()
	proxy.DropConnections()
	awaitRenewal(t, n)
	require.Greater(t, proxy.Accepted(), before, "the node did not reconnect")
}

func testKeytabRenewal(t *testing.T, r realm) {
	r.reconnectsAfter(t, r.add(t, "brief", "-maxlife", "4s"), func() {
		require.NoError(t, r.Admin(t.Context(), "ktadd", "-k", r.Keytab("brief"), "brief")) // a new key
		r.awaitExpiry(t, "brief", 4*time.Second)
	})
}

func testCacheRenewal(t *testing.T, r realm) {
	r.add(t, "renewable")
	cache := filepath.Join(t.TempDir(), "cache")
	require.NoError(t, r.Kinit(t.Context(), "renewable", cache, "-l", "4s", "-r", "1h"))
	r.reconnectsAfter(t, kerberos.Config{TicketCache: "FILE:" + cache}, func() { r.awaitExpiry(t, "renewable", 4*time.Second) })
}

func testExpiredCache(t *testing.T, r realm) {
	r.add(t, "person", "-allow_renewable", "+requires_preauth")
	cache := filepath.Join(t.TempDir(), "cache")
	require.NoError(t, r.Kinit(t.Context(), "person", cache, "-l", "1s"))
	address, login := r.server.Addr()+newChroot(), r.with(t, kerberos.Config{TicketCache: cache})
	refuse(t, "run kinit", address, login)

	require.NoError(t, r.Kinit(t.Context(), "person", cache))
	fixture.Eventually(t, func() error {
		_, err := tryJoin(fixture.Context(t), t, address, login)
		return err
	})
	_, err := kerberos.New(kerberos.Config{TicketCache: cache, Principal: "app", Krb5Conf: r.Krb5Conf()})
	assert.ErrorContains(t, err, `belongs to "person@`)

	whole, err := os.ReadFile(cache)
	require.NoError(t, err)
	for _, length := range []int{0, 1, 20, len(whole) - 10} {
		_, err := kerberos.New(kerberos.Config{TicketCache: saved(t, string(whole[:length])), Krb5Conf: r.Krb5Conf()})
		assert.ErrorContains(t, err, "empty, cut short or not a ticket cache")
	}
}

func overTCP(t *testing.T, kdcAddr string) string {
	return saved(t, testbed.Krb5Conf(kdcAddr)+"[libdefaults]\nudp_preference_limit = 1\n")
}

func testKDCDown(t *testing.T, r realm) {
	toKDC := fixture.Proxy(t, r.Addr())
	config := kerberos.Config{Keytab: r.Keytab("app"), Krb5Conf: overTCP(t, toKDC.Addr())}
	r.reconnectsAfter(t, config, toKDC.Cut)
	awaitCause(t, "no KDC answers", r.server.Addr(), r.with(t, config))

	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	serve(t, silent, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	config.Krb5Conf = overTCP(t, silent.Addr().String())
	_, err = r.login(t, config).Prepare(fixture.Context(t), "localhost")
	assert.ErrorContains(t, err, "no KDC answers")
}

func testKerberosRefusals(t *testing.T, r realm) {
	address, app := r.server.Addr()+newChroot(), r.Keytab("app")
	for cause, change := range map[string][]string{
		"keytab is probably outdated":  {"cpw", "-randkey", "rekeyed"},
		"does not know this principal": {"delprinc", "deleted"},
		"principal is locked":          {"modprinc", "-allow_tix", "locked"},
	} {
		config := r.add(t, change[len(change)-1])
		require.NoError(t, r.Admin(t.Context(), change...))
		refuse(t, cause, address, r.with(t, config))
	}
	refuse(t, "knows no such server", address, r.with(t, kerberos.Config{Keytab: app, ServerPrincipal: "zk"}))
	refuseLogin(t, "the server is not sfnode/h1@", address, r.with(t, kerberos.Config{Keytab: app, ServerPrincipal: "sfnode/h1"}))
	refuse(t, "it has no SASL", shared.Server(t).Addr()+newChroot(), r.with(t, kerberos.Config{Keytab: app}))
	refuseLogin(t, "wants Kerberos", address, node.WithZKAuth("sasl:app:"+secretMark))
	refuse(t, "not both", address, r.with(t, kerberos.Config{Keytab: app}), node.WithZKAuth("sasl:app:"+secretMark))
}
