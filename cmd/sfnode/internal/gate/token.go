package gate

import (
	"crypto/sha256"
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
	return !t.Required() || slices.Contains(*t.accepted.Load(), digestOf(shown))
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
	if accepted != p.checkedIn && slices.Contains(*accepted, p.shown) {
		p.checkedIn = accepted
	}
	return accepted != p.checkedIn
}
