package httpapi

import (
	"bytes"
	"fmt"
	"net/url"
	"strconv"

	"github.com/google/uuid"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
)

// issuing returns the handler of a route for IDs. Its send gets a count of 0 if the request has none.
func (s *Server) issuing(mode service.Mode, send func(c *call, request service.Request, count int) error) func(*call) {
	return func(c *call) {
		request := s.request(c, mode)
		count, err := c.count()
		if err != nil {
			err = s.Service.Failed(mode, err)
		} else {
			err = send(c, request, count)
		}
		if err != nil {
			c.fail(err)
		}
	}
}

func (s *Server) oneSnowflake(c *call, request service.Request, count int) error {
	if count != 0 {
		return s.Service.Failed(request.Mode, fmt.Errorf("%w: /v1/id takes no count; use /v1/ids?count=N", service.ErrBadRequest))
	}
	return s.ids(c, request, count)
}

func (s *Server) manySnowflakes(c *call, request service.Request, count int) error {
	if count == 0 {
		return s.Service.Failed(request.Mode, fmt.Errorf("%w: count is missing; want ?count=N, with N from 1 to %d", service.ErrBadRequest, service.MaxCount))
	}
	return s.ids(c, request, count)
}

// ids answers a count of 0 with one ID as plain text, and any other with a list.
func (s *Server) ids(c *call, request service.Request, count int) error {
	if count == 0 {
		id, err := s.Service.One(c, request)
		if err == nil {
			c.sendID(id, plainText)
		}
		return err
	}
	batch, err := s.Service.Many(c, request, count)
	if err == nil {
		sendList(c, count, digitsIn(batch), batch.All(), func(text []byte, id int64) []byte { return strconv.AppendInt(text, id, 10) })
	}
	return err
}

func digitsIn(batch service.Batch) (total int) {
	// Every ID from least to beyond has width digits.
	var width int
	var least, beyond uint64
	for id := range batch.All() {
		if uint64(id) < least || uint64(id) >= beyond {
			for width, least, beyond = 1, 0, 10; uint64(id) >= beyond; width++ {
				least, beyond = beyond, beyond*10
			}
		}
		total += width
	}
	return total
}

func (s *Server) numbers(c *call, request service.Request, count int) (err error) {
	if request.Key, _, err = c.parameter("key"); err != nil {
		return s.Service.Failed(request.Mode, err)
	}
	switch numbers, err := s.Service.Numbers(c, request, max(count, 1)); {
	case err != nil:
		return err
	case count > 0:
		sendJSON(c, map[string][]string{"ids": numbers})
	case c.isAxios(): // it would round a number that is all digits
		sendJSON(c, numbers[0])
	default:
		c.sendText(numbers[0])
	}
	return nil
}

func (s *Server) uuids(c *call, request service.Request, count int) error {
	generate, err := c.uuidVersion()
	if err != nil {
		return s.Service.Failed(request.Mode, err)
	}
	next := func() string { return uuid.Must(generate()).String() } // crypto/rand returns no error
	switch err := s.Service.CountUUIDs(c, request, max(count, 1)); {
	case err != nil:
		return err
	case count == 0:
		c.sendText(next())
	default:
		all := func(yield func(string) bool) {
			for left := count; left > 0 && yield(next()); left-- {
			}
		}
		sendList(c, count, count*len(uuid.Nil.String()), all, func(text []byte, id string) []byte { return append(text, id...) })
	}
	return nil
}

// request names the caller by X-Sfnode-Client, or else by the product in its User-Agent.
func (s *Server) request(c *call, mode service.Mode) service.Request {
	name, from := c.http.Request.Header.Peek("X-Sfnode-Client"), c.conn
	if name == nil {
		name, _, _ = bytes.Cut(c.http.UserAgent(), []byte("/"))
	}
	if from.client == nil || from.clientName != string(name) {
		from.clientName = string(name[:min(len(name), usualRequestBytes)])
		from.client = s.Service.Client(from.clientName)
	}
	request := service.Request{Mode: mode, Client: from.client, Remote: from.remote}
	if mode != service.ModeSnowflake && mode != service.ModeUUID {
		request.Name = c.value
	}
	return request
}

// count returns 0 for a request with no count.
func (c *call) count() (int, error) {
	text, given, err := c.parameter("count")
	if err != nil || !given {
		return 0, err
	}
	return service.ParseCount(text)
}

func (c *call) uuidVersion() (generate func() (uuid.UUID, error), err error) {
	switch version, given, err := c.parameter("version"); {
	case err != nil:
		return nil, err
	case !given || version == "7" || version == "v7":
		return uuid.NewV7, nil
	case version == "4" || version == "v4":
		return uuid.NewRandom, nil
	default:
		return nil, fmt.Errorf("%w: version is %.20q; want 7 or 4", service.ErrBadRequest, version)
	}
}

// parameter refuses a query that is malformed, or that gives name twice.
func (c *call) parameter(name string) (value string, given bool, err error) {
	text := c.http.URI().QueryString()
	if len(text) == 0 {
		return "", false, nil
	}
	query, err := url.ParseQuery(string(text))
	if err != nil {
		return "", false, service.BadRequest(err)
	}
	if values := query[name]; len(values) > 1 {
		return "", false, fmt.Errorf("%w: %s is given %d times", service.ErrBadRequest, name, len(values))
	}
	return query.Get(name), query.Has(name), nil
}
