package redisapi

import (
	"strings"

	"github.com/tidwall/redcon"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
)

// isJavaScript knows the libraries that read an integer reply as a double.
// A framework may add its own name, as in "ioredis(bullmq_v5)".
func isJavaScript(library string) bool {
	name, _, _ := strings.Cut(library, "(")
	return name == "node-redis" || name == "ioredis" || name == "iovalkey"
}

// recognize knows an ioredis that sends no name. It writes in lower case, and after logging in
// it asks for a bare "info", to see that the server is ready. Other libraries check with PING or HELLO.
func (s *session) recognize(words [][]byte) {
	switch string(words[0]) {
	case "auth", "select", "client":
	case "info":
		s.javaScript, s.greeted = s.javaScript || len(words) == 1, true
	default:
		s.greeted = true
	}
}

// counted answers INCR with an integer, unless the client would round it.
func (s *session) counted(id int64) {
	if s.javaScript && id > service.MaxExactDouble {
		s.replies = redcon.AppendBulkInt(s.replies, id)
	} else {
		s.number(id)
	}
}
