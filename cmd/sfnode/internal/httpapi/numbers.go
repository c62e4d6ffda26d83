package httpapi

import (
	"cmp"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
)

func (s *Server) numbers(c *call) {
	request := s.request(c, service.ModeNumber)
	count, countErr := c.count()
	key, _, keyErr := c.parameter("key")
	if err := cmp.Or(countErr, keyErr); err != nil {
		c.fail(s.Service.Failed(request.Mode, err))
		return
	}
	request.Name, request.Key = c.value, key
	switch numbers, err := s.Service.Numbers(c, request, max(count, 1)); {
	case err != nil:
		c.fail(err)
	case count > 0:
		sendJSON(c, map[string][]string{"ids": numbers})
	case c.isAxios(): // it would round a number that is all digits
		sendJSON(c, numbers[0])
	default:
		c.begin(plainText)
		c.http.SetBodyString(numbers[0])
	}
}
