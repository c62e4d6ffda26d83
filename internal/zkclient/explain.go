package zkclient

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/lease"
)

// explainConnect adds the likely cause to a failure to get a session.
func (c *Client) explainConnect(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	var operation string
	if netErr, ok := errors.AsType[*net.OpError](err); ok && !netErr.Timeout() {
		operation = netErr.Op
	}
	switch {
	case untrusted:
		return fmt.Errorf("%w: its TLS certificate is not trusted; check the CA and the host name: %w", lease.ErrRefused, err)
	case operation == "remote error":
		return fmt.Errorf("%w: it turned the TLS connection down; it probably wants a client certificate that it trusts: %w", lease.ErrRefused, err)
	case notTLS:
		return fmt.Errorf("%w: the port does not speak TLS; use the server's secureClientPort", lease.ErrRefused)
	case errors.Is(err, errNotZooKeeper):
		return fmt.Errorf("%w: %w; check the port, and whether it needs TLS", lease.ErrRefused, err)
	case demandsSASL(err):
		return errSASL()
	case errors.Is(err, io.EOF) || operation == "read" || operation == "write":
		portHint := "the port needs TLS"
		if c.config.TLS != nil {
			portHint = "the port has no TLS or wants another client certificate"
		}
		return fmt.Errorf("it closed the connection at once: the ensemble has no quorum, this host has reached maxClientCnxns, or %s (%w)", portHint, withoutAddress(err))
	}
	return withoutAddress(err)
}

// withoutAddress makes the same trouble read the same at every server. An error
// that only wraps one of the network is kept whole, as it may be about a KDC.
func withoutAddress(err error) error {
	netErr, ok := errors.AsType[*net.OpError](err)
	if !ok || netErr.Error() != err.Error() {
		return err
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("cannot look up the host name: " + lookup.Err)
	}
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		return call.Err
	}
	return netErr.Err
}

// explainCall adds the likely cause to a failed call, and retires a broken session.
func (c *Client) explainCall(s *session, err error) error {
	_, network := errors.AsType[net.Error](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, zk.ErrNoAuth) && !c.HasCredentials():
		return fmt.Errorf("%w: ZooKeeper's ACL denies access, and no credentials were given (%w)", lease.ErrRefused, err)
	case errors.Is(err, zk.ErrNoAuth) && (c.config.Kerberos != nil || strings.HasPrefix(c.config.Auth, "sasl:")):
		return fmt.Errorf("%w: the SASL login worked, but ZooKeeper's ACL denies access to this name; run `sfnode cluster acl` with --allow sasl:NAME for every node (%w)",
			lease.ErrRefused, err)
	case errors.Is(err, zk.ErrNoAuth):
		return fmt.Errorf("%w: ZooKeeper's ACL denies access; the credentials are probably wrong (%w)", lease.ErrRefused, err)
	case demandsSASL(err):
		s.abort(err)
		return errSASL()
	case errors.Is(err, ErrDiverged):
		s.abort(err)
		c.config.Logger.Error("leaving a ZooKeeper server whose data differs from its leader's; run `sfnode doctor` with all servers to find the odd one", "server", s.server, "error", err)
		return fmt.Errorf("ZooKeeper at %s: %w", s.server, err)
	case network, errors.Is(err, zk.ErrConnectionClosed), errors.Is(err, zk.ErrClosing), errors.Is(err, zk.ErrNoServer),
		errors.Is(err, zk.ErrSessionExpired), errors.Is(err, zk.ErrSessionMoved):
		s.abort(err)
		// Not wrapped: the cause may be Close's cancellation, which is not the caller's.
		return fmt.Errorf("lost the connection to ZooKeeper at %s: %s", s.server, context.Cause(s.life).Error())
	}
	return err
}

// demandsSASL spots SESSIONCLOSEDREQUIRESASLAUTH, a code that the library has no value for.
func demandsSASL(err error) bool { return strings.HasSuffix(err.Error(), "unknown error: -124") }

func errSASL() error {
	return fmt.Errorf("%w: the ensemble demands SASL (or another enforced scheme); give credentials as sasl:user:password, or a Kerberos keytab or ticket cache", lease.ErrRefused)
}
