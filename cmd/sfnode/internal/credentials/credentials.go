// Package credentials reads certificates and secrets from files.
package credentials

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	"github.com/sfnode/sfnode/internal/textfile"
)

// TLS names the PEM files of one side of a connection. Each field may be empty.
type TLS struct{ CA, Cert, Key, ServerName string }

// Load reads the files. Its errors call them prefix-ca, prefix-cert and prefix-key.
func (t TLS) Load(prefix string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: t.ServerName}
	if t.CA != "" {
		authority, err := textfile.Read(t.CA)
		if err != nil {
			return nil, fmt.Errorf("%s-ca: %w", prefix, err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authority) {
			return nil, fmt.Errorf("%s-ca: %q holds no PEM certificate; export a Java truststore with `keytool -exportcert -rfc`", prefix, t.CA)
		}
	}
	if t.Cert == "" && t.Key == "" {
		return config, nil
	}
	if t.Cert == "" || t.Key == "" {
		return nil, fmt.Errorf("%s-cert and %[1]s-key go together; give both", prefix)
	}
	cert, certErr := textfile.Read(t.Cert)
	key, keyErr := textfile.Read(t.Key)
	pair, pairErr := tls.X509KeyPair(cert, key)
	if err := cmp.Or(certErr, keyErr, pairErr); err != nil {
		return nil, fmt.Errorf("%s-cert and %[1]s-key: %w", prefix, err)
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}

// Secret is given as a value, or as a file of one line.
type Secret struct{ Value, File string }

// Load returns the secret, or "" if there is none. Its errors speak of name and name-file.
func (s Secret) Load(name string) (string, error) {
	if s.File == "" {
		return s.Value, nil
	}
	if s.Value != "" {
		return "", fmt.Errorf("give %s or %[1]s-file, not both", name)
	}
	text, err := textfile.Read(s.File)
	if err != nil {
		// Not the path: a secret given in its place would be printed as one.
		return "", fmt.Errorf("%s-file: %w", name, cmp.Or(errors.Unwrap(err), err))
	}
	line := strings.TrimSpace(string(text))
	if line == "" || strings.ContainsAny(line, "\r\n") {
		return "", fmt.Errorf("%s-file: %s must hold exactly one line", name, s.File)
	}
	return line, nil
}
