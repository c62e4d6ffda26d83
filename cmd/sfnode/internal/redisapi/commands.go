package redisapi

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/redcon"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
)

const usage = "INCR KEY gives one ID and LPOP KEY COUNT many; KEY is snowflake, segment:NAME or sequence:NAME, and for LPOP also number:NAME[:KEY]"

// answer takes the command's name, in any case, and its arguments.
func (s *session) answer(ctx context.Context, words [][]byte) {
	if !s.greeted {
		s.recognize(words)
	}
	for i, letter := range words[0] {
		if 'a' <= letter && letter <= 'z' {
			words[0][i] -= 'a' - 'A'
		}
	}
	switch command, args := words[0], words[1:]; {
	case s.inTransaction && string(command) != "QUIT":
		s.abortTransaction(string(command))
	case s.admitted && string(command) == "INCR" && len(args) == 1,
		s.admitted && string(command) == "INCRBY" && len(args) == 2 && string(args[1]) == "1": // how redis-py sends incr
		if id, ok := s.one(ctx, args[0]); ok {
			s.counted(id)
		}
	case s.admitted && string(command) == "LPOP" && (len(args) == 1 || len(args) == 2) && bytes.HasPrefix(args[0], []byte("number:")):
		s.numbers(ctx, string(args[0][len("number:"):]), args[1:])
	case s.admitted && string(command) == "LPOP" && len(args) == 1:
		if id, ok := s.one(ctx, args[0]); ok {
			s.replies = redcon.AppendBulkInt(s.replies, id)
		}
	case s.admitted && string(command) == "LPOP" && len(args) == 2:
		s.many(ctx, args[0], args[1])
	default:
		texts := make([]string, len(args))
		for i, arg := range args {
			texts[i] = string(arg)
		}
		s.converse(string(command), texts)
	}
}

func (s *session) one(ctx context.Context, key []byte) (id int64, ok bool) {
	err := s.choose(key)
	if err == nil {
		id, err = s.server.Service.One(ctx, s.request)
	}
	if err != nil {
		s.refuse(err)
	}
	return id, err == nil
}

func (s *session) many(ctx context.Context, key, countText []byte) {
	if err := s.choose(key); err != nil {
		s.refuse(err)
		return
	}
	count, err := service.ParseCount(string(countText))
	if err != nil {
		s.refuse(s.server.Service.Failed(s.request.Mode, err))
		return
	}
	batch, err := s.server.Service.Many(ctx, s.request, count)
	if err != nil {
		s.refuse(err)
		return
	}
	s.array(count)
	for id := range batch.All() {
		s.replies = redcon.AppendBulkInt(s.replies, id)
		if s.flushIfFull(); s.closing {
			return
		}
	}
}

// numbers answers with a list if there is a count.
func (s *session) numbers(ctx context.Context, key string, counts [][]byte) {
	request, count := service.Request{Mode: service.ModeNumber, Client: s.caller(), Remote: s.remote}, 1
	request.Name, request.Key, _ = strings.Cut(key, ":")
	var err error
	if len(counts) > 0 {
		if count, err = service.ParseCount(string(counts[0])); err != nil {
			s.refuse(s.server.Service.Failed(request.Mode, err))
			return
		}
	}
	numbers, err := s.server.Service.Numbers(ctx, request, count)
	if err != nil {
		s.refuse(err)
	} else if len(counts) > 0 {
		s.array(count)
	}
	for _, number := range numbers {
		s.replies = redcon.AppendBulkString(s.replies, number)
	}
}

func (s *session) caller() *service.Client {
	if s.client == nil {
		s.client = s.server.Service.Client(s.name)
	}
	return s.client
}

// choose points s.request at key.
func (s *session) choose(key []byte) error {
	s.request.Client, s.request.Remote = s.caller(), s.remote
	if s.key != "" && s.key == string(key) {
		return nil
	}
	switch kind, name, named := strings.Cut(string(key), ":"); {
	case kind == "snowflake" && !named:
		s.request.Mode, s.request.Name = service.ModeSnowflake, ""
	case kind == "segment" && named:
		s.request.Mode, s.request.Name = service.ModeSegment, name
	case kind == "sequence" && named:
		s.request.Mode, s.request.Name = service.ModeSequence, name
	default:
		return fmt.Errorf("%w: unknown key %.40q; %s", service.ErrBadRequest, key, usage)
	}
	s.key = string(key)
	return nil
}

// refuse starts with TRYAGAIN where retrying can help, as Redis Cluster does.
func (s *session) refuse(err error) {
	class := "ERR"
	if service.Retryable(err) {
		class = "TRYAGAIN"
	}
	s.fail(fmt.Sprintf("%s [%s] %v", class, service.Cause(err), err))
}
