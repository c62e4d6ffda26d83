package secured_test

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/dns/dnsmessage"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/node"
)

// hosts is all the DNS there is in this package: a name with its final dot, to an IPv4 address.
var hosts sync.Map

// dialDNS answers one query from hosts, framed as over TCP.
func dialDNS(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	go func() {
		defer server.Close()
		var size uint16
		if binary.Read(server, binary.BigEndian, &size) != nil {
			return
		}
		var message dnsmessage.Message
		query, err := io.ReadAll(io.LimitReader(server, int64(size)))
		if err != nil || message.Unpack(query) != nil {
			return
		}
		question := message.Questions[0]
		message.Response, message.Authoritative = true, true
		if ip, known := hosts.Load(question.Name.String()); !known {
			message.RCode = dnsmessage.RCodeNameError
		} else if question.Type == dnsmessage.TypeA {
			header := dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class}
			message.Answers = []dnsmessage.Resource{{Header: header, Body: &dnsmessage.AResource{A: ip.([4]byte)}}}
		}
		if reply, err := message.Pack(); err == nil {
			_, _ = server.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(reply))), reply...))
		}
	}()
	return client, nil
}

// serve handles the connections of listener until the test ends.
func serve(t *testing.T, listener net.Listener, handle func(net.Conn)) {
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
}

func TestDeadNamesAndServersAreTolerated(t *testing.T) {
	t.Parallel()
	down := fixture.Proxy(t, shared.Server(t).Addr())
	down.Cut()
	address := "gone.test," + down.Addr() + "," + shared.Server(t).Addr() + newChroot()
	for range 10 { // each starts at a random server
		join(t, address)
	}
	awaitCause(t, "gone.test", "gone.test")
}

func TestANameIsLookedUpAgainWhenItsServerMoves(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("needs a second loopback address")
	}
	target := shared.Server(t).Addr()
	oldHome := fixture.Proxy(t, target)
	_, port, err := net.SplitHostPort(oldHome.Addr())
	require.NoError(t, err)
	newHome, err := net.Listen("tcp", net.JoinHostPort("127.0.0.2", port))
	require.NoError(t, err)
	serve(t, newHome, func(client net.Conn) {
		server, err := net.Dial("tcp", target)
		if err != nil {
			return
		}
		defer server.Close()
		go func() { _, _ = io.Copy(client, server) }()
		_, _ = io.Copy(server, client)
	})

	hosts.Store("moving.test.", [4]byte{127, 0, 0, 1})
	n := join(t, net.JoinHostPort("moving.test", port)+newChroot(), node.WithOutageBudget(2*time.Second))
	hosts.Store("moving.test.", [4]byte{127, 0, 0, 2})
	oldHome.Cut()
	awaitRenewal(t, n)
}
