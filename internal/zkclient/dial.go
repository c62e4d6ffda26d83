package zkclient

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sfnode/sfnode/lease"
)

const (
	// stagger is how long a dial may hang before another starts beside it. A dead
	// host is silent, and so is a server for a moment of its start. Neither may keep
	// a node away for the 1 s that a newcomer waits after a loss of data.
	stagger = 200 * time.Millisecond
	// maxDialsPerServer keeps that from swamping a server that is merely slow.
	maxDialsPerServer = 2
)

// dialled is the end of one dial.
type dialled struct {
	server  int
	session *session
	err     error
}

// connectToAny returns the first session that any server grants, and fails once
// every server has failed. It starts after the server last used. Attempts never
// overlap, so it needs no lock.
func (c *Client) connectToAny() (*session, error) {
	ctx, cancel := context.WithCancel(c.lifetime)
	defer cancel()
	results := make(chan dialled)
	pending, failures := make([]int, len(c.servers)), make([]error, len(c.servers))
	dialNext := func() {
		for range c.servers {
			server := c.nextServer
			c.nextServer = (server + 1) % len(c.servers)
			if pending[server] < maxDialsPerServer {
				pending[server]++
				c.goroutines.Go(func() { c.offer(ctx, server, results) })
				return
			}
		}
	}
	untried := func() bool { return pending[c.nextServer] == 0 && failures[c.nextServer] == nil }
	ticker := time.NewTicker(stagger)
	defer ticker.Stop()
	for dialNext(); slices.Contains(failures, nil); {
		select {
		case <-ctx.Done():
			return nil, ErrClosed
		case <-ticker.C:
			dialNext()
		case result := <-results:
			if result.err == nil {
				c.nextServer = (result.server + 1) % len(c.servers)
				c.config.Logger.Debug("connected to ZooKeeper", "server", c.servers[result.server])
				return result.session, nil
			}
			pending[result.server]--
			failures[result.server] = c.explainConnect(result.err)
			if untried() {
				dialNext()
			}
		}
	}
	return nil, summarize(c.servers, failures)
}

// offer dials a server, and ends the session if another has come first.
func (c *Client) offer(ctx context.Context, server int, results chan<- dialled) {
	s, err := c.connect(ctx, c.servers[server])
	select {
	case results <- dialled{server, s, err}:
	case <-ctx.Done():
		if err == nil {
			s.end(ctx.Err())
		}
	}
}

// summarize says each cause once, after the servers that it holds for. A
// refusal, such as of credentials, stands for all the failures.
func summarize(servers []string, failures []error) error {
	var causes []string
	serversOf := map[string][]string{}
	for i, err := range failures {
		if errors.Is(err, lease.ErrRefused) {
			return fmt.Errorf("ZooKeeper at %s: %w", servers[i], err)
		}
		cause := err.Error()
		if serversOf[cause] == nil {
			causes = append(causes, cause)
		}
		serversOf[cause] = append(serversOf[cause], servers[i])
	}
	for i, cause := range causes {
		causes[i] = strings.Join(serversOf[cause], ",") + ": " + cause
	}
	return errors.New("ZooKeeper at " + strings.Join(causes, "; at "))
}
