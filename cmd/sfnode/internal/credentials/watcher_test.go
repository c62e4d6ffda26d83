package credentials

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"
)

// promise is how soon a change must be in use. The tests' clock is simulated.
const promise = 10 * time.Second

func write(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

// pass lets time go by, and leaves the watcher at rest.
func pass(span time.Duration) {
	time.Sleep(span)
	synctest.Wait()
}

// newPair is valid for an hour, which starts after delay.
func newPair(t *testing.T, delay time.Duration) (cert, key string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{NotBefore: time.Now().Add(delay), NotAfter: time.Now().Add(delay + time.Hour)}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	return encode("CERTIFICATE", certDER), encode("PRIVATE KEY", keyDER)
}

func encode(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func TestAFileIsUsedOnceItHasSettledOrOnASignal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, watcher, now := filepath.Join(t.TempDir(), "token"), NewWatcher(hclog.NewNullLogger()), make(chan os.Signal)
		applied := make(chan string, 10)
		watcher.Add(func(texts [][]byte) error { applied <- string(texts[0]); return nil }, path)
		watcher.Add(func([][]byte) error { applied <- "a device"; return nil }, os.DevNull)
		go watcher.Run(t.Context(), now)
		for _, part := range []string{"w", "who", "whole"} {
			write(t, path, part)
			pass(pollInterval)
		}
		pass(promise - pollInterval)
		write(t, path, "at once")
		now <- syscall.SIGHUP
		synctest.Wait()
		require.Len(t, applied, 2)
		require.Equal(t, []string{"whole", "at once"}, []string{<-applied, <-applied})
		require.Zero(t, watcher.Rejected())
	})
}

func TestABadPairIsLoggedOnceAndTheOldOneKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		watcher := NewWatcher(hclog.New(&hclog.LoggerOptions{Output: &log}))
		files := TLS{Cert: filepath.Join(t.TempDir(), "cert"), Key: filepath.Join(t.TempDir(), "key")}
		save := func(cert, key string) {
			write(t, files.Cert, cert)
			if write(t, files.Key, key); key == "" {
				require.NoError(t, os.Remove(files.Key))
			}
		}
		oldCert, oldKey := newPair(t, 0)
		save(oldCert, oldKey)
		config, err := watcher.TLS(files, "--tls")
		require.NoError(t, err)
		inUse := func() string {
			pair, err := config.GetCertificate(nil)
			require.NoError(t, err)
			require.Same(t, pair.Leaf, watcher.Certificates()[files.Cert])
			return encode("CERTIFICATE", pair.Leaf.Raw)
		}
		go watcher.Run(t.Context(), nil)

		cert, key := newPair(t, 0)
		expiredCert, expiredKey := newPair(t, -2*time.Hour)
		earlyCert, earlyKey := newPair(t, 30*time.Minute)
		for _, bad := range []struct{ cert, key, cause string }{
			{cert, oldKey, "does not match"},
			{cert, "", "no such file"},
			{cert, key[:60], "key input"},
			{key, cert, "switched"},
			{cert + oldCert[:100], key, "cut short"},
			{expiredCert, expiredKey, "expired at"},
			{earlyCert, earlyKey, "not valid before"},
		} {
			save(bad.cert, bad.key)
			pass(promise)
			said := string(log.Next(log.Len()))
			require.Equal(t, 1, strings.Count(said, "\n"), said)
			require.Contains(t, said, bad.cause)
			require.NotContains(t, said, strings.Split(key, "\n")[1][:30])
			require.Equal(t, oldCert, inUse())
			require.EqualValues(t, 1, watcher.Rejected())
		}
		pass(30 * time.Minute)
		require.Equal(t, earlyCert, inUse())
		require.Zero(t, watcher.Rejected())
	})
}
