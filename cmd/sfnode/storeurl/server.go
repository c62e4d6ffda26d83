package storeurl

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/sfnode/sfnode/lease"
)

// neverReached is a version that no record has, so a write that demands it changes nothing.
const neverReached = lease.Version(math.MaxInt64)

// ErrUntold reports something that a server does not tell its clients, or not this user.
var ErrUntold = errors.New("the server does not tell")

// Use says what a daemon keeps in a store.
type Use struct {
	// Records is the key of a record that it writes, or empty if there is none.
	Records  string
	Counters bool
}

// Server answers questions about the server behind a URL. None of them changes anything.
type Server interface {
	// String is the URL with no credentials.
	fmt.Stringer
	// Version logs in, and names the product and its version.
	Version(ctx context.Context) (string, error)
	// CheckRights returns why this user could not write there.
	CheckRights(ctx context.Context, use Use) error
	// Durability returns the store's own refusal of a server that forgets writes, and the risks that it lets pass.
	Durability(ctx context.Context, use Use) (risks []string, err error)
}

// Growing is a [Server] that keeps old values until it is told to drop them.
type Growing interface {
	// Growth says why the server may fill up, or returns the empty string.
	Growth(ctx context.Context) (risk string, err error)
}

// tryWrite takes a store through all the checks that come before a write.
func tryWrite(ctx context.Context, store lease.Store, key string) error {
	if err := store.Swap(ctx, key, neverReached, []byte("{}")); !errors.Is(err, lease.ErrConflict) {
		return err
	}
	return nil
}
