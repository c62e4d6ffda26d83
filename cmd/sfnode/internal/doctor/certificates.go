package doctor

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

// notice is how long before its end a certificate is reported, unless it is meant to be short-lived.
const notice = 14 * 24 * time.Hour

// certificates collects those that the settings name, and those that servers show.
type certificates struct {
	mu sync.Mutex
	// chains is by owner, such as "ZooKeeper (server)". A server that has shown none yet has an empty one.
	chains map[string][]*x509.Certificate
}

func (c *certificates) note(owner string, chain ...*x509.Certificate) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.chains == nil {
		c.chains = map[string][]*x509.Certificate{}
	}
	c.chains[owner] = append(c.chains[owner], chain...)
}

// noteOwn notes the certificates that settings present.
func (c *certificates) noteOwn(owner string, settings *tls.Config) {
	for _, pair := range settings.Certificates {
		for _, encoded := range pair.Certificate {
			if parsed, err := x509.ParseCertificate(encoded); err == nil { // the first has been parsed before
				c.note(owner, parsed)
			}
		}
	}
}

// follow notes a client's certificates, and from now on those of its servers, with their authorities.
func (c *certificates) follow(location string, settings *tls.Config) {
	c.noteOwn(location+" (client)", settings)
	verify := settings.VerifyConnection
	if settings.InsecureSkipVerify && verify == nil && settings.VerifyPeerCertificate == nil {
		return // PostgreSQL's sslmode=prefer takes any certificate, so its end changes nothing
	}
	c.note(location + " (server)")
	settings.VerifyConnection = func(state tls.ConnectionState) error {
		chain := state.PeerCertificates
		if len(state.VerifiedChains) > 0 {
			chain = state.VerifiedChains[0]
		}
		c.note(location+" (server)", chain...)
		if verify == nil {
			return nil
		}
		return verify(state)
	}
}

// noteOutdated notes a server's certificate that ended a handshake by its dates, before follow could see it.
func (c *certificates) noteOutdated(location string, err error) {
	if invalid, is := errors.AsType[x509.CertificateInvalidError](err); is && invalid.Reason == x509.Expired {
		c.note(location+" (server)", invalid.Cert)
	}
}

func (c *certificates) judge(now time.Time) (result findings) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, owner := range slices.Sorted(maps.Keys(c.chains)) {
		result = append(result, judgeChain(c.chains[owner], now).of("certificate", owner)...)
	}
	return result
}

// judgeChain reports the worst certificate, and among equals the one that ends first.
func judgeChain(chain []*x509.Certificate, now time.Time) findings {
	if len(chain) == 0 {
		return found(Unknown, "no TLS connection was made", `correct the result of "store" first`)
	}
	slices.SortFunc(chain, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
	var all findings
	for _, certificate := range chain {
		all = append(all, judgeCertificate(certificate, now)...)
	}
	worst := newReport(all).Status
	return findings{all[slices.IndexFunc(all, func(f Finding) bool { return f.Status == worst })]}
}

func judgeCertificate(certificate *x509.Certificate, now time.Time) findings {
	name := cmp.Or(certificate.Subject.CommonName, certificate.SerialNumber.String())
	end, left := certificate.NotAfter.UTC().Format(time.RFC3339), certificate.NotAfter.Sub(now)
	switch {
	case left < 0:
		return found(Failure, fmt.Sprintf("%q expired at %s", name, end), "replace it")
	case now.Before(certificate.NotBefore):
		return found(Failure, fmt.Sprintf("%q is not valid before %s", name, certificate.NotBefore.UTC().Format(time.RFC3339)), "check this host's clock")
	case left < notice && left < certificate.NotAfter.Sub(certificate.NotBefore)/4:
		return found(Warning, fmt.Sprintf("%q expires at %s", name, end), "replace it before then")
	}
	return passed("%q is valid until %s", name, end)
}
