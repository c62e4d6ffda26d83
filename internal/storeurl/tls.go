package storeurl

import (
	"crypto/tls"
	"errors"
	"net"

	"github.com/sfnode/sfnode/internal/credentials"
)

func tlsParameters() []string {
	return []string{"tls", "tls-ca", "tls-cert", "tls-key", "tls-server-name"}
}

// tlsConfig returns nil for a plain connection. The server is always verified.
func (a *address) tlsConfig() (*tls.Config, error) {
	implied := a.scheme == "rediss" || a.hasAny("tls-ca", "tls-cert", "tls-key", "tls-server-name")
	switch choice := a.parameters["tls"]; {
	case choice != "" && choice != "true" && choice != "false":
		return nil, errors.New("parameter tls must be true or false")
	case choice == "false" && implied:
		return nil, errors.New("tls=false contradicts the rest of the URL")
	case choice != "true" && !implied:
		return nil, nil
	}
	files := credentials.TLS{CA: a.parameters["tls-ca"], Cert: a.parameters["tls-cert"], Key: a.parameters["tls-key"], ServerName: a.parameters["tls-server-name"]}
	if files.ServerName == "" && !a.system.manyHosts { // gRPC names each host itself
		files.ServerName, _, _ = net.SplitHostPort(a.hosts[0])
	}
	return files.Load("tls")
}
