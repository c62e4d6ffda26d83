package kerberos

import (
	"errors"
	"fmt"
	"time"

	"github.com/oiweiwei/gokrb5.fork/v9/client"
	"github.com/oiweiwei/gokrb5.fork/v9/credentials"
	"github.com/oiweiwei/gokrb5.fork/v9/gssapi"
	"github.com/oiweiwei/gokrb5.fork/v9/iana/keyusage"
	"github.com/oiweiwei/gokrb5.fork/v9/messages"
	"github.com/oiweiwei/gokrb5.fork/v9/spnego"
	"github.com/oiweiwei/gokrb5.fork/v9/types"

	"github.com/sfnode/sfnode/internal/zkclient"
)

// noSecurityLayer is the bit of RFC 4752 for a login that neither signs nor encrypts what follows.
const noSecurityLayer = 1

// ticket is a Kerberos ticket with its session key. The zero value has expired.
type ticket struct {
	sealed               messages.Ticket
	key                  types.EncryptionKey
	owner                principal
	got, end, renewUntil time.Time
}

func newTicket(owner principal, reply messages.KDCRepFields) ticket {
	part := reply.DecryptedEncPart
	return ticket{sealed: reply.Ticket, key: part.Key, owner: owner, got: time.Now(), end: part.EndTime, renewUntil: part.RenewTill}
}

func (t ticket) usable() bool        { return time.Until(t.end) > expiryMargin }
func (t ticket) young() bool         { return t.usable() && time.Now().Before(t.halfLife()) }
func (t ticket) halfLife() time.Time { return t.got.Add(t.end.Sub(t.got) / 2) }

// exchange is the GSSAPI mechanism of RFC 4752. It calls forget if the server refuses the ticket.
func (t ticket) exchange(forget func()) (*zkclient.Exchange, error) {
	sender := &client.Client{Credentials: credentials.New(t.owner.name, t.owner.realm)}
	request, err := spnego.NewKRB5TokenAPREQ(sender, t.sealed, t.key, []int{gssapi.ContextFlagInteg}, nil)
	if err != nil {
		return nil, fmt.Errorf("Kerberos: %w", err)
	}
	opening, err := request.Marshal()
	if err != nil {
		return nil, fmt.Errorf("Kerberos: %w", err)
	}
	return &zkclient.Exchange{
		Opening: opening,
		Answer:  t.answer,
		Confirm: func([]byte) error { return nil }, // the server proved itself with its challenge
		Refused: func() string {
			forget()
			return fmt.Sprintf("the server is not %s@%s or has an outdated keytab, its clock is far from this host's, or it does not use Kerberos",
				t.sealed.SName.PrincipalNameString(), t.sealed.Realm)
		},
	}, nil
}

func (t ticket) answer(challenge []byte) ([]byte, error) {
	var offer gssapi.WrapToken
	if err := offer.Unmarshal(challenge, true); err != nil {
		return nil, errors.New("its SASL challenge is not one of Kerberos with AES")
	}
	if valid, _ := offer.Verify(t.key, keyusage.GSSAPI_ACCEPTOR_SEAL); !valid {
		return nil, errors.New("it did not prove that it holds the key of " + t.sealed.SName.PrincipalNameString())
	}
	if len(offer.Payload) == 0 || offer.Payload[0]&noSecurityLayer == 0 {
		return nil, errors.New("it demands a SASL security layer, which sfnode does not have; use TLS")
	}
	choice, err := gssapi.NewInitiatorWrapToken([]byte{noSecurityLayer, 0, 0, 0}, t.key)
	if err != nil {
		return nil, err
	}
	return choice.Marshal()
}
