package testbed

import (
	"net"
	"strconv"
	"sync"
)

const loopback = "127.0.0.1"

// port is a loopback port that the kernel picked, for a server that stops and
// starts again on it.
type port struct {
	number  int
	release func()
}

func (p port) String() string { return strconv.Itoa(p.number) }

func (p port) addr() string { return net.JoinHostPort(loopback, p.String()) }

// usedPorts keeps a new server or proxy off the address of an earlier one, which a journal may remember.
var usedPorts sync.Map

// ports holds reservations that end together.
type ports []port

func (ps *ports) reserve(targets ...*port) error {
	for _, target := range targets {
		p, err := reservePort()
		if err != nil {
			return err
		}
		*ps = append(*ps, p)
		if _, used := usedPorts.LoadOrStore(p.number, true); !used {
			*target = p
		} else if err := ps.reserve(target); err != nil {
			return err
		}
	}
	return nil
}

func (ps *ports) release() {
	for _, p := range *ps {
		p.release()
	}
	*ps = nil
}
