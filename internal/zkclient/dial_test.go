package zkclient

import (
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
	"testing"

	"github.com/go-zookeeper/zk"
)

func TestThreeUnreachableServersAreOneCause(t *testing.T) {
	const servers = "127.0.0.1:1,127.0.0.1:2,127.0.0.1:3"
	client, err := New(Config{Addresses: []string{servers}})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	err = client.Do(t.Context(), func(*zk.Conn) error { return nil })
	if want := "ZooKeeper at " + servers + ": connection refused"; err == nil || err.Error() != want {
		t.Fatalf("got %v, want %s", err, want)
	}
}

func TestEachCauseIsSaidOnceAfterItsServers(t *testing.T) {
	unknown := func(host string) error {
		return &net.OpError{Op: "dial", Net: "tcp", Err: &net.DNSError{Name: host, Err: "no such host"}}
	}
	refused := &net.OpError{Op: "dial", Net: "tcp", Addr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 88}, Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}
	client := &Client{connection: new(connection)}
	var failures []error
	for _, err := range []error{unknown("a"), refused, unknown("c"), fmt.Errorf("the KDC: %w", refused), errors.New("no session")} {
		failures = append(failures, client.explainConnect(err))
	}
	want := "ZooKeeper at a,c: cannot look up the host name: no such host; at b: connection refused; " +
		"at d: the KDC: dial tcp 127.0.0.1:88: connect: connection refused; at e: no session"
	if got := summarize([]string{"a", "b", "c", "d", "e"}, failures).Error(); got != want {
		t.Fatalf("got  %s\nwant %s", got, want)
	}
}
