package testbed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/hashicorp/go-hclog"
)

var errNotServing = errors.New("the server is not serving requests")

// Command sends a four-letter command such as "mntr" and returns the answer.
func (z *ZooKeeper) Command(ctx context.Context, word string) (string, error) {
	deadline := time.Now().Add(probeTimeout)
	dialer := net.Dialer{Deadline: deadline}
	conn, err := dialer.DialContext(ctx, "tcp", z.Addr())
	if err != nil {
		return "", err
	}
	defer conn.Close()
	if err := conn.SetDeadline(deadline); err != nil {
		return "", err
	}
	if _, err := io.WriteString(conn, word); err != nil {
		return "", err
	}
	answer, err := io.ReadAll(conn)
	return string(answer), err
}

// Mode asks a serving server what it is: "standalone", "leader" or "follower".
func (z *ZooKeeper) Mode(ctx context.Context) (string, error) {
	answer, err := z.Command(ctx, "srvr")
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(answer) {
		if version, ok := strings.CutPrefix(line, "Zookeeper version: "); ok && Chosen("zookeeper") != "" {
			if err := z.confirm(strings.TrimSpace(version)); err != nil {
				return "", err
			}
		}
		if mode, ok := strings.CutPrefix(line, "Mode: "); ok {
			return strings.TrimSpace(mode), nil
		}
	}
	if strings.Contains(answer, "not currently serving") {
		return "", errNotServing
	}
	return "", fmt.Errorf("unexpected answer to srvr: %q", answer)
}

func (z *ZooKeeper) confirm(version string) error {
	z.confirmed.Do(func() { z.wrongVersion = confirm("zookeeper", version) })
	return z.wrongVersion
}

// ConnectZK returns a silent client of the raw library once it has a session.
func ConnectZK(ctx context.Context, sessionTimeout time.Duration, addrs ...string) (*zk.Conn, error) {
	conn, _, err := zk.Connect(addrs, sessionTimeout, zk.WithLogger(hclog.NewNullLogger().StandardLogger(nil)))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	err = Eventually(ctx, func() error {
		if state := conn.State(); state != zk.StateHasSession {
			return fmt.Errorf("no session with %s: %s", strings.Join(addrs, ","), state)
		}
		return nil
	})
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}
