package httpapi

import (
	"bytes"
	"fmt"
	"net/url"
	"strconv"

	"github.com/google/uuid"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
)

func (s *Server) oneSnowflake(c *call) {
	count, err := c.count()
	if err == nil && count != 0 {
		err = fmt.Errorf("%w: /v1/id takes no count; use /v1/ids?count=N", service.ErrBadRequest)
	}
	s.answer(c, s.request(c, service.ModeSnowflake), 0, err)
}

func (s *Server) manySnowflakes(c *call) {
	count, err := c.count()
	if err == nil && count == 0 {
		err = fmt.Errorf("%w: count is missing; want ?count=N, with N from 1 to %d", service.ErrBadRequest, service.MaxCount)
	}
	s.answer(c, s.request(c, service.ModeSnowflake), count, err)
}

func (s *Server) dense(mode service.Mode) func(*call) {
	return func(c *call) {
		request := s.request(c, mode)
		request.Name = c.value
		count, err := c.count()
		s.answer(c, request, count, err)
	}
}

// answer sends the IDs, unless the query was at fault.
func (s *Server) answer(c *call, request service.Request, count int, queryErr error) {
	if queryErr != nil {
		c.fail(s.Service.Failed(request.Mode, queryErr))
	} else if err := s.send(c, request, count); err != nil {
		c.fail(err)
	}
}

// send answers a count of 0 with one ID as plain text, and any other with a list.
func (s *Server) send(c *call, request service.Request, count int) error {
	if count == 0 {
		id, err := s.Service.One(c, request)
		if err == nil {
			c.sendID(id, plainText)
		}
		return err
	}
	batch, err := s.Service.Many(c, request, count)
	if err != nil {
		return err
	}
	c.sendList(count, digitsIn(batch), func(list *idList) error {
		for id := range batch.All() {
			if !list.begin() {
				break
			}
			list.text = strconv.AppendInt(list.text, id, 10)
			list.end()
		}
		return nil
	})
	return nil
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

func (s *Server) uuids(c *call) {
	count, err := c.count()
	var generate func() (uuid.UUID, error)
	if err == nil {
		generate, err = c.uuidVersion()
	}
	request := s.request(c, service.ModeUUID)
	switch {
	case err != nil:
		err = s.Service.Failed(service.ModeUUID, err)
	case count == 0:
		err = s.Service.UUIDs(request, 1, generate, func(id uuid.UUID) bool {
			c.begin(plainText)
			c.http.SetBodyString(id.String())
			return true
		})
	default:
		c.sendList(count, count*len(uuid.Nil.String()), func(list *idList) error {
			return s.Service.UUIDs(request, count, generate, func(id uuid.UUID) bool {
				wanted := list.begin()
				list.text = append(list.text, id.String()...)
				list.end()
				return wanted
			})
		})
	}
	if err != nil {
		c.fail(err)
	}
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
	return service.Request{Mode: mode, Client: from.client, Remote: from.remote}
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
