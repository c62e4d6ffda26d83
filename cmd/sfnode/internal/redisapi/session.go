package redisapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/tidwall/redcon"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/gate"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
)

const (
	maxCommandBytes = 4 << 10
	// flushBytes bounds the replies held for a client that pipelines without reading.
	flushBytes = 16 << 10
	lingerTime = 200 * time.Millisecond
)

// session is one connection.
type session struct {
	server *Server
	conn   *pipeline
	// admitBy ends the session unless the token has been shown.
	admitBy time.Time
	id      int64

	pass          gate.Pass
	admitted      bool
	resp3         bool
	inTransaction bool
	javaScript    bool
	// greeted is set by the first command that ioredis would not send before its INFO.
	greeted bool
	name    string
	// key and request remember the last key asked for, which spares a busy client its parsing.
	key     string
	request service.Request

	args    [][]byte
	replies []byte
	closing bool
}

func newSession(server *Server, conn net.Conn, id int64) *session {
	return &session{
		server: server, conn: newPipeline(conn, &server.pipelinedBytes), id: id, request: service.Request{Remote: conn.RemoteAddr().String()},
		admitted: !server.Token.Required(), admitBy: time.Now().Add(gate.ReadTimeout),
	}
}

// run answers every command that it has read. It reads until stopReading ends, and gives up when ctx does.
func (s *session) run(ctx, stopReading context.Context) {
	defer s.close()
	defer context.AfterFunc(ctx, func() { _ = s.conn.Close() })()
	defer context.AfterFunc(stopReading, func() { _ = s.conn.Conn.SetReadDeadline(time.Now()) })()
	// Like a command, the TLS handshake has ReadTimeout, and it comes with the first read.
	_ = s.conn.SetWriteDeadline(time.Now().Add(gate.ReadTimeout))
	if gate.IsSpare(s.conn.Conn) {
		s.fail("ERR max number of clients reached")
		s.flush()
		return
	}
	buffer, held := make([]byte, maxCommandBytes), 0
	for patience := s.patience(0); !s.closing; {
		if patience != 0 {
			_ = s.conn.SetReadDeadline(time.Now().Add(patience))
		}
		if stopReading.Err() != nil { // checked after the deadline is set, which would undo the wake-up
			return
		}
		read, err := s.conn.Read(buffer[held:])
		if read == 0 && err != nil {
			return
		}
		rest := s.answerAll(ctx, buffer[:held+read])
		if patience = s.patience(len(rest)); held > 0 && len(rest) == held+read {
			patience = 0 // a trickle of bytes does not renew the deadline
		}
		if held = copy(buffer, rest); held == len(buffer) && !s.closing {
			s.fail(fmt.Sprintf("ERR Protocol error: a command may have up to %d bytes", maxCommandBytes))
			s.closing = true
		}
		s.flush()
		if s.conn.overrun && !s.closing {
			s.fail(fmt.Sprintf("ERR the pipeline is too long, and its other commands were not run; read the replies after at most %d MiB of commands", maxPipelineBytes>>20))
			s.closing = true
			s.flush()
		}
	}
}

func (s *session) patience(held int) time.Duration {
	if !s.admitted { // or else refused commands would keep the connection for ever
		return min(time.Until(s.admitBy), s.server.IdleTimeout)
	}
	if held > 0 {
		return min(gate.ReadTimeout, s.server.IdleTimeout)
	}
	return s.server.IdleTimeout
}

// answerAll returns the start of a command that has not all arrived.
func (s *session) answerAll(ctx context.Context, input []byte) (rest []byte) {
	for !s.closing {
		complete, args, rest, err := parse(input, s.args)
		if err != nil {
			s.fail("ERR " + err.Error())
			s.closing = true
		}
		if !complete {
			break
		}
		if s.args, input = args, rest; len(args) > 0 {
			s.answerUnlessWithdrawn(ctx, args)
		}
		s.flushIfFull()
	}
	return input
}

// answerUnlessWithdrawn hangs up with no reply, which makes a client connect again
// with its present password. After an error, its pool would keep the connection.
func (s *session) answerUnlessWithdrawn(ctx context.Context, args [][]byte) {
	if s.pass.Withdrawn() && !bytes.EqualFold(args[0], []byte("AUTH")) {
		s.server.Service.Unauthorized()
		s.closing = true
		return
	}
	s.answer(ctx, args)
}

// parse turns redcon's panic on a negative or huge length into an error.
func parse(input []byte, reuse [][]byte) (complete bool, args [][]byte, rest []byte, err error) {
	defer func() {
		if recover() != nil {
			complete, err = false, errors.New("Protocol error: invalid bulk length")
		}
	}()
	complete, args, _, rest, err = redcon.ReadNextCommand(input, reuse)
	return complete, args, rest, err
}

func (s *session) flushIfFull() {
	if len(s.replies) >= flushBytes {
		s.flush()
	}
}

func (s *session) flush() {
	if len(s.replies) == 0 {
		return
	}
	if _, err := s.conn.Write(s.replies); err != nil {
		s.closing = true
		_ = s.conn.Close() // later replies must not follow half of this one
	}
	s.replies = s.replies[:0]
}

func (s *session) close() {
	s.conn.forget()
	s.conn.checker.Stop()
	gate.Linger(s.conn.Conn, lingerTime)
	_ = s.conn.Close()
}

func (s *session) ok()              { s.replies = redcon.AppendOK(s.replies) }
func (s *session) fail(text string) { s.replies = redcon.AppendError(s.replies, text) }
func (s *session) text(text string) { s.replies = redcon.AppendBulkString(s.replies, text) }
func (s *session) number(n int64)   { s.replies = redcon.AppendInt(s.replies, n) }
func (s *session) array(length int) { s.replies = redcon.AppendArray(s.replies, length) }

// pairs begins a map, which RESP2 writes as an array.
func (s *session) pairs(count int) {
	if s.resp3 {
		s.replies = fmt.Appendf(s.replies, "%%%d\r\n", count)
	} else {
		s.array(2 * count)
	}
}

func (s *session) null() {
	if s.resp3 {
		s.replies = append(s.replies, "_\r\n"...)
	} else {
		s.replies = redcon.AppendNull(s.replies)
	}
}
