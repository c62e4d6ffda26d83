package httpapi

import (
	"errors"
	"net/http"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/pasted"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/internal/cause"
	"github.com/sfnode/sfnode/snowflake"
)

func live(c *call) { c.sendText("ok\n") }

func (s *Server) ready(c *call) {
	wanted, given, err := c.parameter("for")
	if err == nil && given {
		err = s.Service.ReadyFor(wanted)
	} else if err == nil {
		err = s.Service.Ready()
	}
	switch {
	case err == nil:
		live(c)
	case errors.Is(err, service.ErrBadRequest):
		c.fail(err)
	case s.admits(&c.http.Request.Header):
		c.failAs(http.StatusServiceUnavailable, err)
	default:
		c.failAs(http.StatusServiceUnavailable, withheld{err})
	}
}

// withheld keeps an error's code, and hides its text, which may name a store.
type withheld struct{ err error }

func (w withheld) Unwrap() error { return w.err }
func (withheld) Error() string   { return "not ready; send the token, or read the log, to see why" }

func (s *Server) status(c *call) {
	sendJSON(c, s.Service.Status())
}

// decodedText is the first ID of a text, and what else there is to tell.
type decodedText struct {
	pasted.Decoded
	Others   []pasted.Decoded `json:"others,omitempty"`
	Warnings []string         `json:"warnings,omitempty"`
}

func (s *Server) decode(c *call) {
	layoutText, _, err := c.parameter("layout")
	var layout snowflake.Layout
	if err == nil {
		layout, err = s.Service.Layout(layoutText)
	}
	if err != nil {
		c.fail(err)
		return
	}
	all, warnings, err := pasted.DecodeText(layout, layoutText, c.value)
	if err != nil { // a rounded ID hides no other
		c.http.SetStatusCode(http.StatusBadRequest)
		sendJSON(c, problem{Code: cause.BadRequest, Error: service.BadRequest(err).Error(), Others: all})
		return
	}
	sendJSON(c, decodedText{Decoded: all[0], Others: all[1:], Warnings: warnings})
}
