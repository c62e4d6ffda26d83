package storeurl

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/credentials"
)

// verifyAuthority is for a certificate that names no host, as the one that MySQL makes for itself.
const verifyAuthority = "verify-ca"

func tlsParameters() []string {
	return []string{"tls", "tls-ca", "tls-cert", "tls-key", "tls-server-name"}
}

// tlsConfig returns nil for a plain connection. The server's authority is always verified.
func (a *address) tlsConfig(options Options) (*tls.Config, error) {
	implied := a.scheme == "rediss" || a.hasAny("tls-ca", "tls-cert", "tls-key", "tls-server-name")
	switch choice := a.parameters["tls"]; {
	case choice == verifyAuthority && (!a.hasAny("tls-ca") || a.hasAny("tls-server-name")):
		// With the system's authorities and no name, anyone's certificate would pass.
		return nil, errors.New("tls=verify-ca checks no name, so it needs tls-ca and takes no tls-server-name")
	case choice != "" && choice != "true" && choice != "false" && choice != verifyAuthority:
		return nil, errors.New("parameter tls must be true or false, or verify-ca")
	case choice == "false" && implied:
		return nil, errors.New("tls=false contradicts the rest of the URL")
	case choice != "true" && !implied:
		return nil, nil
	}
	files := credentials.TLS{CA: a.parameters["tls-ca"], Cert: a.parameters["tls-cert"], Key: a.parameters["tls-key"], ServerName: a.parameters["tls-server-name"]}
	if files.ServerName == "" && !a.system.manyHosts { // gRPC names each host itself
		files.ServerName, _, _ = net.SplitHostPort(a.hosts[0])
	}
	config, err := options.Watcher.TLS(files, "tls")
	if err == nil && a.parameters["tls"] == verifyAuthority {
		// Go can leave out the name only by leaving the whole check to VerifyConnection.
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state.PeerCertificates, config.RootCAs) }
	}
	a.showTLS(config, options)
	return config, err
}

func (a *address) showTLS(config *tls.Config, options Options) {
	if config != nil && options.OnTLS != nil {
		options.OnTLS(a.location().String(), config)
	}
}

// verifyChain needs at least one certificate, which a TLS client always has.
func verifyChain(chain []*x509.Certificate, authorities *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: authorities, Intermediates: x509.NewCertPool()}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	if _, err := chain[0].Verify(options); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}
