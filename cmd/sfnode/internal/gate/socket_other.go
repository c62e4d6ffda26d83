//go:build !linux

package gate

import (
	"io"
	"net"
)

func quick(socket *net.TCPConn) io.ReadWriter { return socket }
