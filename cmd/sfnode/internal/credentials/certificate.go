package credentials

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
)

// TLS is [TLS.Load] for a client or a server whose handshakes use the newest good
// certificate and key. The authority is read once. A nil Watcher reads all once.
func (w *Watcher) TLS(files TLS, prefix string) (*tls.Config, error) {
	config, err := files.Load(prefix)
	if err != nil || w == nil || len(config.Certificates) == 0 {
		return config, err
	}
	var current atomic.Pointer[tls.Certificate]
	use := func(pair *tls.Certificate) {
		current.Store(pair)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.certificates[files.Cert] = pair.Leaf
	}
	use(&config.Certificates[0])
	w.Add(func(texts [][]byte) error {
		pair, err := tls.X509KeyPair(texts[0], texts[1])
		if err != nil || slices.EqualFunc(pair.Certificate, current.Load().Certificate, bytes.Equal) {
			return err
		}
		if err := checkReplacement(pair, texts[0], time.Now()); err != nil {
			return err
		}
		use(&pair)
		w.log.Info("using a new certificate", "file", hclog.Quote(files.Cert), "expires", formatTime(pair.Leaf.NotAfter))
		return nil
	}, files.Cert, files.Key)

	config.Certificates = nil // a server would prefer these for a client that sends no name
	config.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return current.Load(), nil }
	config.GetClientCertificate = func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
		if pair := current.Load(); request.SupportsCertificate(pair) == nil {
			return pair, nil
		}
		return new(tls.Certificate), nil // none, as crypto/tls does: the server may not need one
	}
	return config, nil
}

// Certificates returns the certificates in use, by the path of their file.
func (w *Watcher) Certificates() map[string]*x509.Certificate {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.certificates)
}

// checkReplacement refuses what crypto/tls loads, but no peer would accept.
func checkReplacement(pair tls.Certificate, text []byte, now time.Time) error {
	switch leaf := pair.Leaf; {
	case bytes.Count(text, []byte("-----BEGIN CERTIFICATE")) > len(pair.Certificate):
		return errors.New("a certificate of the chain is cut short or damaged")
	case now.After(leaf.NotAfter):
		return fmt.Errorf("the certificate expired at %s", formatTime(leaf.NotAfter))
	case now.Before(leaf.NotBefore):
		return fmt.Errorf("the certificate is not valid before %s, and will be used from then on", formatTime(leaf.NotBefore))
	}
	return nil
}

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }
