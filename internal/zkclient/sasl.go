package zkclient

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/sfnode/sfnode/lease"
)

const (
	opSASL = 102
	// saslReplyHeader is the xid, the zxid and the error code.
	saslReplyHeader = 4 + 8 + 4
	maxSASLBytes    = 64 << 10
)

// Exchange is one SASL login. DIGEST-MD5 and Kerberos both take two round trips.
type Exchange struct {
	Opening []byte
	Answer  func(challenge []byte) ([]byte, error)
	Confirm func(last []byte) error
	// Refused names the likely causes, when the server turns the login down.
	Refused func() string
}

// Kerberos gets tickets. Package kerberos implements it, to keep its modules out of this one.
type Kerberos interface {
	// Prepare returns a login to the server on host, and may ask the KDC.
	Prepare(ctx context.Context, host string) (*Exchange, error)
	// Renew replaces a ticket that is past half its life, and says when to call it again.
	Renew(ctx context.Context, host string) (time.Duration, error)
}

// prepareSASL returns nil if the client does not use SASL.
func (c *Client) prepareSASL(ctx context.Context, server string) (*Exchange, error) {
	if c.config.Kerberos != nil {
		return c.config.Kerberos.Prepare(ctx, hostOf(server))
	}
	if credentials, found := strings.CutPrefix(c.config.Auth, "sasl:"); found {
		user, password, _ := strings.Cut(credentials, ":")
		return digestMD5(user, password), nil
	}
	return nil, nil
}

func hostOf(server string) string {
	host, _, _ := net.SplitHostPort(server) // parseAddresses has checked it
	return host
}

// keepTicket renews while s lasts. A session outlives its ticket, but the next one needs a valid ticket.
func (c *Client) keepTicket(s *session) {
	for failing := false; ; {
		pause, err := c.config.Kerberos.Renew(s.life, hostOf(s.server))
		if err != nil && !failing && s.life.Err() == nil {
			c.config.Logger.Warn("cannot renew the Kerberos ticket; once it ends, a new connection to ZooKeeper will fail", "error", err)
		}
		failing = err != nil
		select {
		case <-s.life.Done():
			return
		case <-time.After(pause):
		}
	}
}

// run logs in on a socket that has just got its session, and that the library does not use yet.
func (e *Exchange) run(socket io.ReadWriter) error {
	challenge, err := e.roundTrip(socket, e.Opening)
	if err != nil {
		return err
	}
	if len(challenge) == 0 {
		return fmt.Errorf("%w: it did not take up the SASL login: it has no SASL (a JAAS Server section), or it has allowSaslFailedClients and %s",
			lease.ErrRefused, e.Refused())
	}
	answer, err := e.Answer(challenge)
	if err != nil {
		return fmt.Errorf("%w: %w", lease.ErrRefused, err)
	}
	last, err := e.roundTrip(socket, answer)
	if err != nil {
		return err
	}
	if err := e.Confirm(last); err != nil {
		return fmt.Errorf("%w: %w", lease.ErrRefused, err)
	}
	return nil
}

func (e *Exchange) roundTrip(socket io.ReadWriter, token []byte) ([]byte, error) {
	var request []byte
	for _, field := range []int{3*4 + len(token), 0, opSASL, len(token)} { // the length, the xid, the op and the token's length
		request = binary.BigEndian.AppendUint32(request, uint32(field))
	}
	if _, err := socket.Write(append(request, token...)); err != nil {
		return nil, err
	}
	frame, err := readFrame(socket, maxSASLBytes)
	if errors.Is(err, io.EOF) {
		// No refusal: old servers say no in this way, but so does one that is stopping.
		return nil, fmt.Errorf("it closed the connection during the SASL login: it is stopping, or %s", e.Refused())
	}
	if err != nil {
		return nil, err
	}
	reply := frame[4:]
	if len(reply) < saslReplyHeader {
		return nil, errNotZooKeeper
	}
	if code := int32(binary.BigEndian.Uint32(reply[saslReplyHeader-4:])); code != 0 {
		return nil, fmt.Errorf("%w: it turned the SASL login down (code %d): %s", lease.ErrRefused, code, e.Refused())
	}
	return reply[min(len(reply), saslReplyHeader+4):], nil
}

// readFrame returns a message with its length prefix. It vets that first: "HTTP" would mean 1.2 GB.
func readFrame(socket io.Reader, limit uint32) ([]byte, error) {
	prefix := make([]byte, 4)
	if _, err := io.ReadFull(socket, prefix); err != nil {
		return nil, err
	}
	length := binary.BigEndian.Uint32(prefix)
	if length > limit {
		return nil, errNotZooKeeper
	}
	frame := slices.Concat(prefix, make([]byte, length))
	_, err := io.ReadFull(socket, frame[4:])
	return frame, err
}
