// Package secured_test joins ensembles as companies run them: behind a chroot,
// credentials, TLS and names that move.
package secured_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/node"
)

// Every password in these tests holds secretMark.
const (
	secretMark  = "hunter2"
	credentials = "digest:app:" + secretMark + ": é,/@"
)

// shared has a plain port and a TLS port. Each test takes a chroot of its own.
var shared = fixture.SharedZooKeeper{Config: testbed.ZKConfig{TLS: testbed.ServerTLS}}

func TestMain(m *testing.M) {
	fixture.SideBySide(8)
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: dialDNS}
	os.Exit(shared.Run(m))
}

func newChroot() string { return "/" + rand.Text() }

// secretWatch fails its test if a password is written to it.
type secretWatch struct{ t *testing.T }

func (w secretWatch) Write(text []byte) (int, error) {
	assert.NotContains(w.t, string(text), secretMark, "a password shows")
	return len(text), nil
}

// tryJoin watches the log at its most talkative, the error and the status for passwords.
func tryJoin(ctx context.Context, t *testing.T, address string, options ...node.Option) (*node.Node, error) {
	watch := secretWatch{t}
	options = append(options, node.WithAllowOverlap(), node.WithLogger(hclog.New(&hclog.LoggerOptions{Level: hclog.Trace, Output: watch})))
	n, err := node.JoinContext(ctx, []string{address}, options...)
	if err != nil {
		fmt.Fprintf(watch, "%+v", err)
		return nil, err
	}
	t.Cleanup(func() {
		fmt.Fprintf(watch, "%+v", n.Status())
		require.NoError(t, n.Close())
	})
	return n, nil
}

func join(t *testing.T, address string, options ...node.Option) *node.Node {
	t.Helper()
	n, err := tryJoin(fixture.Context(t), t, address, options...)
	require.NoError(t, err)
	// On a busy machine, a short reservation may have ended already.
	fixture.Eventually(t, func() error {
		_, err := n.Next()
		return err
	})
	return n
}

// refuse demands a verdict that names cause, as opposed to retries until the deadline.
func refuse(t *testing.T, cause, address string, options ...node.Option) {
	t.Helper()
	_, err := tryJoin(fixture.Context(t), t, address, options...)
	assert.ErrorIs(t, err, node.ErrRefused)
	assert.NotErrorIs(t, err, node.ErrUnavailable)
	assert.ErrorContains(t, err, cause)
}

// awaitRenewal waits until a heartbeat that starts after the call has got through.
func awaitRenewal(t *testing.T, n *node.Node) {
	t.Helper()
	for range 2 {
		before := n.Status().ReservedUntil
		fixture.Eventually(t, func() error {
			if status := n.Status(); !status.ReservedUntil.After(before) {
				return fmt.Errorf("not renewed: %w", status.StoreErr)
			}
			return nil
		})
	}
}
