package zkclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/go-zookeeper/zk"
)

const maxSummaryBytes = 4 << 10

// Servers lists the ensemble's servers as host:port.
func (c *Client) Servers() []string { return slices.Clone(c.servers) }

// Summary returns one server's answer to srvr, the one four-letter command that is allowed by default.
func (c *Client) Summary(ctx context.Context, server string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	socket, err := c.dial(ctx, server)
	if err != nil {
		return "", err
	}
	defer socket.Close()
	deadline, _ := ctx.Deadline()
	_ = socket.SetDeadline(deadline) // fails only on a closed socket, as the write then does
	if _, err := io.WriteString(socket, "srvr"); err != nil {
		return "", err
	}
	answer, err := io.ReadAll(io.LimitReader(socket, maxSummaryBytes))
	if len(answer) > 0 { // a server may hang up rudely after its answer
		return strings.TrimSpace(string(answer)), nil
	}
	return "", err
}

// MayWrite returns why this session could not set the znode at fullPath and
// create its children or, if it is absent, create it. It changes nothing: each
// write is in a multi that cannot succeed, and ZooKeeper checks the ACL first.
func (c *Client) MayWrite(ctx context.Context, fullPath string) error {
	return c.Do(ctx, func(conn *zk.Conn) error {
		nearest := fullPath
		exists, _, err := conn.Exists(nearest)
		for err == nil && !exists {
			nearest = path.Dir(nearest)
			exists, _, err = conn.Exists(nearest)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", nearest, err)
		}
		// No znode has two versions at once.
		doomed := []any{&zk.CheckVersionRequest{Path: nearest, Version: math.MaxInt32}, &zk.CheckVersionRequest{Path: nearest, Version: 0}}
		writes := []any{&zk.CreateRequest{Path: path.Join(nearest, "sfnode-probe"), Acl: zk.WorldACL(zk.PermAll)}}
		if nearest == fullPath {
			writes = append(writes, &zk.SetDataRequest{Path: nearest, Version: math.MaxInt32})
		}
		for _, write := range writes {
			if _, err := conn.Multi(append([]any{write}, doomed...)...); !errors.Is(err, zk.ErrBadVersion) {
				return fmt.Errorf("%s: %w", nearest, err)
			}
		}
		return nil
	})
}

// Only returns a Client of its own that uses just one of the servers.
func (c *Client) Only(server string) (*Client, error) {
	config := c.config
	config.Addresses = []string{server + c.chroot}
	return New(config)
}
