package kerberos

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/oiweiwei/gokrb5.fork/v9/client"
	"github.com/oiweiwei/gokrb5.fork/v9/iana/nametype"
	"github.com/oiweiwei/gokrb5.fork/v9/krberror"
	"github.com/oiweiwei/gokrb5.fork/v9/messages"
	"github.com/oiweiwei/gokrb5.fork/v9/types"

	"github.com/sfnode/sfnode/lease"
)

const (
	// requestTimeout is for one request to one KDC, over UDP or over TCP.
	requestTimeout = 2 * time.Second
	fetchTimeout   = 20 * time.Second

	unknownServer = "KDC_ERR_S_PRINCIPAL_UNKNOWN"
)

// fetch gets a ticket for the server on host, with the files as they are now.
func (l *login) fetch(ctx context.Context, host string) (ticket, error) {
	who, err := readIdentity(l.config)
	if err != nil {
		return ticket{}, fmt.Errorf("%w: Kerberos: %w", lease.ErrRefused, err)
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	// Active Directory fails the library's check for FAST, which is not used anyway.
	kdc := client.NewWithKeytab(who.name, who.realm, who.keytab, who.settings.library, client.DisablePAFXFAST(true), client.Dialer(kdcDialer{ctx}))
	defer kdc.Destroy()
	granting, err := l.grantingTicket(kdc, who)
	if err != nil {
		return ticket{}, explain(err, "log in as "+who.String())
	}
	var tried []string
	for name := range who.settings.namesOf(ctx, host) {
		server := serverPrincipal(l.config.ServerPrincipal, name)
		server.realm = cmp.Or(server.realm, who.settings.library.ResolveRealm(name), who.realm)
		if slices.Contains(tried, server.String()) {
			continue
		}
		tried = append(tried, server.String())
		var t ticket
		if t, err = serviceTicket(kdc, granting, server); err == nil {
			return t, nil
		}
		if !strings.Contains(err.Error(), unknownServer) {
			break
		}
	}
	return ticket{}, explain(err, "get a ticket for "+strings.Join(tried, " or "))
}

func (l *login) grantingTicket(kdc *client.Client, who identity) (ticket, error) {
	if who.keytab != nil {
		request, err := messages.NewASReqForTGT(who.realm, kdc.Config, kdc.Credentials.CName())
		if err != nil {
			return ticket{}, err
		}
		reply, err := kdc.ASExchange(who.realm, request, 0)
		return newTicket(who.principal, reply.KDCRepFields), err
	}
	granting := who.cached
	if l.renewed.owner == granting.owner && l.renewed.end.After(granting.end) {
		granting = l.renewed
	}
	if granting.renewUntil.After(granting.end) {
		// If this fails, the ticket may still be good, and the next fetch tries again.
		if renewed, err := ask(kdc, granting, granting.sealed.SName, who.realm, true); err == nil {
			l.renewed = renewed
			return renewed, nil
		}
	}
	if !granting.usable() {
		return ticket{}, fmt.Errorf("the ticket in the ticket cache expired at %s; run kinit, or use a keytab", granting.end.UTC().Format(time.RFC3339))
	}
	return granting, nil
}

func serviceTicket(kdc *client.Client, granting ticket, server principal) (_ ticket, err error) {
	if home := granting.owner.realm; server.realm != home {
		if granting, err = ask(kdc, granting, grantingService(server.realm), home, false); err != nil {
			return ticket{}, err
		}
	}
	return ask(kdc, granting, types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, server.name), server.realm, false)
}

func ask(kdc *client.Client, granting ticket, service types.PrincipalName, realm string, renewal bool) (ticket, error) {
	_, reply, err := kdc.TGSREQGenerateAndExchange(service, realm, granting.sealed, granting.key, renewal)
	return newTicket(granting.owner, reply.KDCRepFields), err
}

func grantingService(realm string) types.PrincipalName {
	return types.NewPrincipalName(nametype.KRB_NT_SRV_INST, "krbtgt/"+realm)
}

// serverPrincipal reads a pattern such as zk, zk/_HOST or zk/ensemble@EXAMPLE.COM.
func serverPrincipal(pattern, host string) principal {
	server := parsePrincipal(pattern)
	if !strings.Contains(server.name, "/") {
		server.name += "/_HOST"
	}
	server.name = strings.ReplaceAll(server.name, "_HOST", host)
	return server
}

// namesOf yields host as it was given, and then the names in DNS, which Java's client would use.
func (s settings) namesOf(ctx context.Context, host string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		offer := func(name string) bool { return yield(strings.ToLower(strings.TrimSuffix(name, "."))) }
		if !offer(host) || !s.canonicalize {
			return
		}
		addresses := []string{host}
		if _, err := netip.ParseAddr(host); err != nil {
			if canonical, err := net.DefaultResolver.LookupCNAME(ctx, host); err == nil && !offer(canonical) || !s.reverseDNS {
				return
			}
			addresses, _ = net.DefaultResolver.LookupHost(ctx, host)
		}
		for _, address := range addresses {
			names, _ := net.DefaultResolver.LookupAddr(ctx, address)
			for _, name := range names {
				if !offer(name) {
					return
				}
			}
		}
	}
}

// kdcDialer bounds the library's requests, which take no context.
type kdcDialer struct{ ctx context.Context }

func (d kdcDialer) Dial(network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(d.ctx, requestTimeout)
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		cancel()
		return nil, err
	}
	context.AfterFunc(ctx, func() {
		cancel()
		_ = conn.SetDeadline(time.Now())
	})
	return conn, nil
}

// explain names the likely cause. The library's errors keep only the text of the KDC's.
func explain(err error, attempt string) error {
	text := err.Error()
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
	}
	switch {
	case says(krberror.NetworkingError, "KDC_ERR_SVC_UNAVAILABLE"):
		return fmt.Errorf("Kerberos: cannot %s: no KDC answers; check the realm's kdc in krb5.conf (%s)", attempt, text)
	case says(unknownServer):
		text = "the KDC knows no such server; give ZooKeeper's address by the name in its principal, or set the server principal"
	case says("KDC_ERR_C_PRINCIPAL_UNKNOWN"):
		text = "the KDC does not know this principal"
	case says("KDC_ERR_CLIENT_REVOKED", "KDC_ERR_NAME_EXP", "KDC_ERR_KEY_EXPIRED"):
		text = "the principal is locked, or it or its password has expired"
	case says("KRB_AP_ERR_SKEW", "clock skew"):
		text = "this host's clock is too far from the KDC's"
	case says("KDC_ERR_ETYPE_NOSUPP"):
		text = "the KDC has no AES key for the principal, and sfnode uses no other kind"
	case says("KDC_ERR_PREAUTH_FAILED", "keytab incorrect", "matching key not found"):
		text = "the keytab's key is not the one that the KDC has; the keytab is probably outdated"
	}
	return fmt.Errorf("%w: Kerberos: cannot %s: %s", lease.ErrRefused, attempt, text)
}
