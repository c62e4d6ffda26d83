package gate

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"
)

// transfer moves bytes in one direction, with system calls that the scheduler is not told of. They never
// block, and telling it wakes other threads, which costs a small request about a seventh of its time.
type transfer struct {
	name    string
	call    uintptr
	await   func(func(socket uintptr) (done bool)) error
	attempt func(socket uintptr) (done bool)

	buffer []byte
	moved  int
	failed syscall.Errno
}

func (t *transfer) init(name string, call uintptr, await func(func(uintptr) bool) error) {
	t.name, t.call, t.await = name, call, await
	t.attempt = func(socket uintptr) bool { // made once, to spare each call an allocation
		moved, _, failed := syscall.RawSyscall(t.call, socket, uintptr(unsafe.Pointer(unsafe.SliceData(t.buffer))), uintptr(len(t.buffer))) //nolint:gosec // the buffer outlives the call
		t.moved, t.failed = int(moved), failed
		return failed != syscall.EAGAIN
	}
}

func (t *transfer) move(buffer []byte) (int, error) {
	t.buffer = buffer
	err := t.await(t.attempt)
	if t.buffer = nil; err != nil {
		return 0, err
	}
	if t.failed != 0 {
		return 0, &net.OpError{Op: t.name, Net: "tcp", Err: os.NewSyscallError(t.name, t.failed)}
	}
	return t.moved, nil
}

type quickSocket struct{ in, out transfer }

// quick returns a faster way to use socket, for one reader and one writer at a time.
func quick(socket *net.TCPConn) io.ReadWriter {
	raw, err := socket.SyscallConn()
	if err != nil {
		return socket
	}
	q := new(quickSocket)
	q.in.init("read", syscall.SYS_READ, raw.Read)
	q.out.init("write", syscall.SYS_WRITE, raw.Write)
	return q
}

func (q *quickSocket) Read(buffer []byte) (int, error) {
	n, err := q.in.move(buffer)
	if n == 0 && err == nil && len(buffer) > 0 {
		return 0, io.EOF
	}
	return n, err
}

func (q *quickSocket) Write(buffer []byte) (sent int, err error) {
	for sent < len(buffer) && err == nil {
		var n int
		n, err = q.out.move(buffer[sent:])
		sent += n
	}
	return sent, err
}
