package redisapi

import (
	"strings"

	"github.com/tidwall/redcon"
)

// maxExactDouble is the end of the whole numbers that JavaScript holds exactly.
const maxExactDouble = 1 << 53

// isJavaScript knows the libraries that read an integer reply as a double.
// A framework may add its own name, as in "ioredis(bullmq_v5)".
func isJavaScript(library string) bool {
	name, _, _ := strings.Cut(library, "(")
	return name == "node-redis" || name == "ioredis"
}

// counted answers INCR with an integer, unless the client would round it.
func (s *session) counted(id int64) {
	if s.javaScript && id > maxExactDouble {
		s.replies = redcon.AppendBulkInt(s.replies, id)
	} else {
		s.number(id)
	}
}
