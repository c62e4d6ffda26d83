package redisapi

import (
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/redcon"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/internal/cause"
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
		s.refuse(s.increment(ctx, args[0]))
	case s.admitted && string(command) == "LPOP" && (len(args) == 1 || len(args) == 2):
		s.refuse(s.pop(ctx, args[0], args[1:]))
	default:
		texts := make([]string, len(args))
		for i, arg := range args {
			texts[i] = string(arg)
		}
		s.converse(string(command), texts)
	}
}

func (s *session) increment(ctx context.Context, key []byte) error {
	if err := s.choose(key); err != nil {
		return err
	}
	if s.request.Mode == service.ModeNumber {
		return fmt.Errorf("%w: a number is text, so take it with LPOP", service.ErrBadRequest)
	}
	id, err := s.server.Service.One(ctx, s.request)
	if err == nil {
		s.counted(id)
	}
	return err
}

// pop answers with a list if there is a count.
func (s *session) pop(ctx context.Context, key []byte, counts [][]byte) error {
	issuer, count, err := s.server.Service, 1, s.choose(key)
	if err != nil {
		return err
	}
	if len(counts) > 0 {
		if count, err = service.ParseCount(string(counts[0])); err != nil {
			return issuer.Failed(s.request.Mode, err)
		}
	}
	if len(counts) == 0 && s.request.Mode != service.ModeNumber { // a single ID never queues
		id, err := issuer.One(ctx, s.request)
		if err == nil {
			s.replies = redcon.AppendBulkInt(s.replies, id)
		}
		return err
	}
	var numbers []string
	var batch service.Batch
	if s.request.Mode == service.ModeNumber {
		numbers, err = issuer.Numbers(ctx, s.request, count)
	} else {
		batch, err = issuer.Many(ctx, s.request, count)
	}
	if err == nil && len(counts) > 0 {
		s.array(count)
	}
	for _, number := range numbers {
		s.text(number)
	}
	for id := range batch.All() {
		s.replies = redcon.AppendBulkInt(s.replies, id)
		if s.flushIfFull(); s.closing {
			break
		}
	}
	return err
}

// choose points s.request at key.
func (s *session) choose(key []byte) error {
	if s.request.Client == nil {
		s.request.Client = s.server.Service.Client(s.name)
	}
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
	case kind == "number" && named:
		s.request.Mode = service.ModeNumber
		s.request.Name, s.request.Key, _ = strings.Cut(name, ":")
	default:
		return fmt.Errorf("%w: unknown key %.40q; %s", service.ErrBadRequest, key, usage)
	}
	s.key = string(key)
	return nil
}

// refuse reports err, if there is one. It starts with TRYAGAIN where retrying can help, as Redis Cluster does.
func (s *session) refuse(err error) {
	if err == nil {
		return
	}
	class := "ERR"
	if service.Retryable(err) {
		class = "TRYAGAIN"
	}
	s.fail(fmt.Sprintf("%s [%s] %v", class, cause.Of(err), err))
}
