package gate

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"sync/atomic"
)

// Token is the secrets of which callers must show one. Its copies share them.
// The zero Token admits everyone.
type Token struct{ accepted *atomic.Pointer[digests] }

// digest stands for a secret, so that the time a comparison takes tells nothing of it.
type digest [sha256.Size]byte

type digests []digest

func digestOf(secret string) digest { return sha256.Sum256([]byte(secret)) }

// hold compares by words, so that several tokens cost what one does byte by byte. It never stops early.
func (d digests) hold(shown digest) (found bool) {
	for i := range d {
		var difference uint64
		for at := 0; at < len(shown); at += 8 {
			difference |= binary.NativeEndian.Uint64(d[i][at:]) ^ binary.NativeEndian.Uint64(shown[at:])
		}
		found = found || difference == 0
	}
	return found
}

// NewToken returns the zero Token for an empty secret.
func NewToken(secret string) Token {
	if secret == "" {
		return Token{}
	}
	return tokenOf([]string{secret})
}

func tokenOf(secrets []string) Token {
	t := Token{new(atomic.Pointer[digests])}
	t.replace(secrets)
	return t
}

func (t Token) replace(secrets []string) (changed bool) {
	next := make(digests, len(secrets))
	for i, secret := range secrets {
		next[i] = digestOf(secret)
	}
	previous := t.accepted.Swap(&next)
	return previous == nil || !slices.Equal(*previous, next)
}

// Required reports whether callers must show a token.
func (t Token) Required() bool { return t.accepted != nil }

// Admits reports whether shown is one of the secrets now.
func (t Token) Admits(shown string) bool {
	return !t.Required() || t.accepted.Load().hold(digestOf(shown))
}

// Pass remembers the secret with which a connection was admitted. The zero Pass is never withdrawn.
type Pass struct {
	token     Token
	shown     digest
	checkedIn *digests
}

// Admit is Admits for a connection that shows its secret only once.
func (t Token) Admit(shown string) (pass Pass, admitted bool) {
	pass = Pass{token: t, shown: digestOf(shown)}
	return pass, !pass.Withdrawn()
}

// Withdrawn reports whether the secret is no longer accepted. It compares one pointer while nothing changes.
func (p *Pass) Withdrawn() bool {
	if !p.token.Required() {
		return false
	}
	accepted := p.token.accepted.Load()
	if accepted != p.checkedIn && accepted.hold(p.shown) {
		p.checkedIn = accepted
	}
	return accepted != p.checkedIn
}
