package daemon_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// doctorSecret is every password in these tests. No output may hold it.
const doctorSecret = "s3cret-of-the-patient"

// checkup is the output of doctor --json, spelt out since scripts rely on it.
type checkup struct {
	t      *testing.T
	Status string
	Checks []struct{ Status, Check, Subject, Detail, Advice string }
}

// doctor holds every report to the exit code, to advice on each problem, and to secrecy.
func (s shell) doctor(args ...string) checkup {
	s.t.Helper()
	result := fixture.Run(s.t, s.command(append([]string{"doctor", "--json"}, args...)...))
	require.Empty(s.t, result.Stderr)
	require.NotContains(s.t, result.Stdout, doctorSecret)
	report := checkup{t: s.t}
	require.NoError(s.t, json.Unmarshal([]byte(result.Stdout), &report), result.Stdout)
	wantCode := 0
	for _, line := range report.Checks {
		require.Equal(s.t, line.Status == "ok", line.Advice == "", "%+v", line)
		if line.Status == "failure" {
			wantCode = 1
		}
	}
	require.Equal(s.t, wantCode, result.ExitCode, result.Stdout)
	require.Equal(s.t, wantCode == 1, report.Status == "failure", result.Stdout)
	return report
}

// has wants a line of check with that status, whose subject and detail hold phrase.
func (c checkup) has(status, check, phrase string) checkup {
	c.t.Helper()
	for _, line := range c.Checks {
		if line.Status == status && line.Check == check && strings.Contains(line.Subject+": "+line.Detail, phrase) {
			return c
		}
	}
	require.Failf(c.t, "a line is missing", "want %s %s %q in %+v", status, check, phrase, c.Checks)
	return c
}

func (c checkup) all(status string, checks ...string) checkup {
	c.t.Helper()
	for _, check := range checks {
		c.has(status, check, "")
	}
	return c
}

func (c checkup) passes() checkup {
	c.t.Helper()
	require.NotEqual(c.t, "failure", c.Status, "%+v", c.Checks)
	return c
}

// doctorLeaving is doctor that must not change what snapshot describes.
func (s shell) doctorLeaving(snapshot func() string, args ...string) checkup {
	s.t.Helper()
	before := snapshot()
	report := s.doctor(args...)
	require.Equal(s.t, before, snapshot(), "doctor changed something")
	return report
}

// homeSnapshot describes each file and directory, with its time.
func (s shell) homeSnapshot() string {
	var text strings.Builder
	require.NoError(s.t, filepath.Walk(s.home, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			fmt.Fprintln(&text, path, info.Size(), info.ModTime())
		}
		return err
	}))
	return text.String()
}

func TestDoctorOnAStateDirectory(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	directory := filepath.Join(sh.home, "state")
	sh = sh.with("SFNODE_DATA_DIR="+directory, "SFNODE_AUDIT_LOG="+filepath.Join(sh.home, "audit.log"))
	sh.doctorLeaving(sh.homeSnapshot).passes().has("warning", "store", "does not exist").has("warning", "cluster", "would create")
	sh.doctorLeaving(sh.homeSnapshot, "--no-create").has("failure", "cluster", "does not exist").all("unknown", "clock", "fence", "pool", "overlap")
	require.NoError(t, os.Mkdir(directory, 0o700))
	sh.doctorLeaving(sh.homeSnapshot).passes().has("ok", "store", directory)

	sh.ok("cluster", "init")
	sh.ok("segment", "create", "orders")
	sh.doctorLeaving(sh.homeSnapshot).passes().all("ok", "settings", "cluster", "clock", "fence", "pool", "overlap").has("ok", "counters", "1 found")
	sh.ok("cluster", "init", "--cluster", "twin\x1b[2J", "--workers", "5-9")
	sh.doctor().passes().has("warning", "overlap", "(5-9)")

	text := sh.ok("doctor", "--cluster", "twin\x1b[2J")
	require.Regexp(t, `(?m)^ok +fence +twin\\x1b\[2J: no fence is in force$`, text)
	require.Regexp(t, `(?m)^warning +overlap .*\. To do: `, text)

	require.NoError(t, os.WriteFile(filepath.Join(directory, "state.json"), []byte("{"), 0o600))
	sh.doctorLeaving(sh.homeSnapshot).has("failure", "store", "is damaged").all("unknown", "cluster", "counters")
	if _, err := os.Stat("/dev/shm"); err == nil && runtime.GOOS == "linux" {
		sh.doctor("--data-dir", "/dev/shm/"+rand.Text()).has("warning", "durability", "tmpfs")
	}
}

func TestDoctorReadsSettingsAsServeDoes(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	for cause, args := range map[string][]string{
		"unknown key":                     {"--config", saved(t, "lisen: :80\n")},
		"want absorb or refuse":           {"--config", saved(t, "clock-rollback: never\n")},
		"0.0.0.0:8080 reaches beyond":     {"--listen", "0.0.0.0:8080"},
		"--token-file":                    {"--token-file", doctorSecret},
		"--audit-log":                     {"--audit-log", filepath.Join(sh.home, "absent", "log")},
		"the minimum reservation":         {"--min-reservation", "1s"},
		"the largest step":                {"--segment-max-step", "-1"},
		"--number-zone is":                {"--number", "order=ORD{yyyy}-{n}", "--number-zone", "Mars/Base"},
		"--number ticket":                 {"--number", "ticket={key}{n}"},
		"--log-level":                     {"--log-level", "loud"},
		"give credentials separately":     {"--zk", "digest:user:" + doctorSecret + "@127.0.0.1"},
		"--segment-store: refusing to co": {"--segment-store", "mysql://user:" + doctorSecret + "@127.0.0.1"},
	} {
		require.Len(t, sh.doctor(args...).has("failure", "settings", cause).Checks, 1)
	}
	sh.doctor("--workers", "sasl:user:"+doctorSecret).has("failure", "settings", "sasl:user:…")
	sh.with("SFNODE_TOKN="+doctorSecret).doctor("--token", doctorSecret).has("failure", "settings", "SFNODE_TOKN")
}

// certificateFlags gives the listeners a certificate that is valid between two days, counted from today.
func certificateFlags(t *testing.T, firstDay, lastDay int) []string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{NotBefore: time.Now().AddDate(0, 0, firstDay), NotAfter: time.Now().AddDate(0, 0, lastDay)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	require.NoError(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	return []string{
		"--tls-cert", saved(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))),
		"--tls-key", saved(t, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))),
	}
}

func TestDoctorOnCertificates(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.doctor(certificateFlags(t, -300, 20)...).has("ok", "certificate", "valid until")
	sh.doctor(certificateFlags(t, -1, 1)...).has("ok", "certificate", "valid until")
	sh.doctor(certificateFlags(t, -80, 10)...).passes().has("warning", "certificate", "expires at")
	sh.doctor(certificateFlags(t, -80, -1)...).has("failure", "certificate", "expired at")
	sh.doctor(certificateFlags(t, 1, 80)...).has("failure", "certificate", "not valid before")

	server := shared.Server(t)
	certs := server.Certs()
	sh = sh.with("SFNODE_ZK="+server.TLSAddr()+newChroot(), "SFNODE_ZK_TLS_CERT="+certs.ClientCertFile, "SFNODE_ZK_TLS_KEY="+certs.ClientKeyFile)
	fixture.Eventually(t, func() error { // a JVM's first handshake can take longer than doctor waits
		if result := fixture.Run(t, sh.command("cluster", "init", "--zk-tls-ca", certs.CAFile)); result.ExitCode != 0 {
			return errors.New(result.Stderr)
		}
		return nil
	})
	sh.doctor("--zk-tls-ca", certs.CAFile).passes().has("ok", "version", "ZooKeeper 3.").
		has("ok", "certificate", "ZooKeeper (client)").has("ok", "certificate", "ZooKeeper (server)")
	sh.doctor("--zk-tls-ca", fixture.Certs(t).CAFile).has("failure", "store", "not trusted").has("unknown", "certificate", "ZooKeeper (server)")

	sh.ok("cluster", "acl", "--zk-tls-ca", certs.CAFile)
	sh.doctor("--zk-tls-ca", certs.CAFile).all("ok", "credentials", "acls")

	expired := expiredServer(t)
	sh.doctor("--zk-tls-ca", certs.CAFile, "--zk", expired).has("failure", "certificate", "expired at")
	sh.doctor("--zk-tls-ca", certs.CAFile, "--zk", expired+","+server.TLSAddr()+newChroot()).
		has("ok", "store", "").has("warning", "version", expired).has("failure", "certificate", "expired at")
}

// expiredServer returns the address of a TLS server whose certificate ended yesterday.
func expiredServer(t *testing.T) string {
	flags := certificateFlags(t, -80, -1)
	pair, err := tls.LoadX509KeyPair(flags[1], flags[3])
	require.NoError(t, err)
	server := httptest.NewUnstartedServer(nil)
	server.TLS, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{pair}}, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestDoctorEndsWhenStoresAreDownOrFrozen(t *testing.T) {
	t.Parallel()
	for name, breakDown := range map[string]func(*testbed.Proxy){"down": (*testbed.Proxy).Cut, "frozen": (*testbed.Proxy).Blackhole} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			link := fixture.Proxy(t, shared.Server(t).Addr())
			breakDown(link)
			args := []string{"--zk", link.Addr(), "--zk-auth", "digest:user:" + doctorSecret}
			for _, url := range []string{"mysql://%s/ids", "postgres://%s/ids", "redis://%s", "etcd://%s"} {
				args = append(args, "--segment-store", fmt.Sprintf(url, "user:"+doctorSecret+"@"+link.Addr()))
			}
			began := time.Now()
			report := newShell(t).doctor(args...)
			require.Less(t, time.Since(began), 30*time.Second, "the stated limit")
			counts := map[string]int{}
			for _, line := range report.Checks {
				if line.Status != "unknown" {
					counts[line.Status+" "+line.Check]++
				}
			}
			require.Equal(t, map[string]int{"ok settings": 1, "ok journal": 1, "failure store": 5}, counts)
		})
	}
}

// doctorUnderLoad runs doctor while callers take all three kinds of ID from two daemons.
func doctorUnderLoad(t *testing.T, sh shell) {
	sh.ok("segment", "create", "busy", "--step", "10")
	sh.ok("sequence", "create", "busy")
	daemons := []daemon{sh.serve(), sh.serve()}
	var mu sync.Mutex
	var problems []error
	seen, calls := map[string]bool{}, map[string]int{}
	ctx, stop := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	defer callers.Wait()
	defer stop()
	for _, d := range daemons {
		d.await("/readyz?for=all", http.StatusOK, "")
		for _, path := range []string{"/v1/id", "/v1/segment/busy", "/v1/sequence/busy"} {
			callers.Go(func() {
				for pace := time.Tick(20 * time.Millisecond); ctx.Err() == nil; <-pace {
					id, err := testbed.Daemon{URL: d.url}.Get(t.Context(), path)
					mu.Lock()
					if err != nil || seen[path+id] {
						problems = append(problems, fmt.Errorf("%s gave %q (seen before: %v): %w", path, id, seen[path+id], err))
					}
					seen[path+id] = true
					calls[d.url+path]++
					mu.Unlock()
				}
			})
		}
	}
	for range 2 {
		// The running daemons have this port, and doctor does not need it.
		sh.doctor("--listen", daemons[0].httpAddr()).passes().has("ok", "clock", "the store's, give or take").
			has("ok", "pool", "2 are live").has("ok", "counters", "none is below its witness").has("ok", "sequences", "1 found")
	}
	stop()
	callers.Wait()
	require.Empty(t, problems)
	require.Len(t, calls, 6)
	for _, d := range daemons {
		d.stop()
	}
}
