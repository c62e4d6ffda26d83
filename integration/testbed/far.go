package testbed

import (
	"context"
	"net"
	"time"
)

// StartFarLink relays to target as over a distance, until ctx ends. Each request
// and its answer take roundTrip together, and so does making a connection.
func StartFarLink(ctx context.Context, target string, roundTrip time.Duration) (addr string, err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", loopback+":0")
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go func() {
				defer client.Close()
				time.Sleep(roundTrip)
				if server, err := new(net.Dialer).DialContext(ctx, "tcp", target); err == nil {
					go relayLate(server, client, roundTrip/2)
					relayLate(client, server, roundTrip/2)
				}
			}()
		}
	}()
	return listener.Addr().String(), nil
}

func relayLate(to, from net.Conn, delay time.Duration) {
	type parcel struct {
		bytes []byte
		due   time.Time
	}
	onTheWay := make(chan parcel, backlog)
	go func() {
		defer close(onTheWay)
		for err := error(nil); err == nil; {
			var n int
			buffer := make([]byte, 16<<10)
			n, err = from.Read(buffer)
			onTheWay <- parcel{buffer[:n], time.Now().Add(delay)}
		}
	}()
	for p := range onTheWay {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.bytes) // the other direction notices a side that has gone
	}
	_ = to.Close()
}
