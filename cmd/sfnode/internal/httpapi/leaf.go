package httpapi

import (
	"bytes"
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/pasted"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
)

// leafID answers as Meituan Leaf does: a bare number, or a 500 whatever the cause.
func (s *Server) leafID(mode service.Mode) func(*call) {
	return func(c *call) {
		request := s.request(c, mode)
		var id int64
		var err error
		if mode == service.ModeSegment {
			request.Name, err = s.Service.CounterOfLeafKey(c, c.leafKey())
		}
		if err == nil {
			id, err = s.Service.One(c, request)
		}
		if err != nil {
			c.failAs(http.StatusInternalServerError, err)
			return
		}
		c.sendID(id, c.leafType())
	}
}

// leafKey reads the key in a path. Leaf's Spring MVC drops the parameters
// after a semicolon, and then either a trailing slash or the last dotted suffix.
func (c *call) leafKey() service.LeafKey {
	path, slashed := bytes.CutSuffix(c.path, []byte("/"))
	escaped, _, _ := bytes.Cut(path[bytes.LastIndexByte(path, '/')+1:], []byte(";"))
	bare, _ := url.PathUnescape(string(escaped)) // the router has checked it
	key := service.LeafKey{Sent: c.value, Bare: bare, Tag: bare}
	if dot := strings.LastIndex(bare, "."); dot > 0 && !slashed {
		key.Tag = bare[:dot]
	}
	return key
}

// leafType parses Accept only if it differs from that of the connection's last request.
func (c *call) leafType() string {
	accept := c.http.Request.Header.PeekAll("Accept")
	if len(accept) != 1 || len(accept[0]) > usualRequestBytes {
		return typeFor(accept)
	}
	if c.conn.leafType == "" || c.conn.accept != string(accept[0]) {
		c.conn.accept, c.conn.leafType = string(accept[0]), typeFor(accept)
	}
	return c.conn.leafType
}

// typeFor returns JSON for a caller who prefers it to plain text. The digits are the
// same, but Spring's clients convert them to a Long only from JSON.
func typeFor(accept [][]byte) string {
	if len(accept) == 0 {
		return plainText
	}
	entries := strings.ToLower(string(bytes.Join(accept, []byte(","))))
	chosen, best := plainText, 0.0
	for entry := range strings.SplitSeq(entries, ",") {
		name, parameters, _ := mime.ParseMediaType(entry)
		quality, err := strconv.ParseFloat(parameters["q"], 64)
		if err != nil {
			quality = 1
		}
		if strings.Contains(name, "*") {
			quality -= 0.0001 // less than a step of q, so that a named type wins only a tie
		}
		if quality <= best {
			continue
		}
		switch name {
		case jsonText, "application/*", "application/*+json":
			chosen, best = jsonText, quality
		case "text/plain", "text/*", "*/*":
			chosen, best = plainText, quality
		}
	}
	return chosen
}

type leafDecoded struct {
	Timestamp  string `json:"timestamp,omitempty"`
	SequenceID string `json:"sequenceId,omitempty"`
	WorkerID   string `json:"workerId,omitempty"`
	Error      string `json:"errorMsg,omitempty"`
}

// leafDecode keeps Leaf's habits: local time, and a 200 for bad input. It takes one bare ID,
// and believes one that ends in zeros, since programs send real ones that do.
func (s *Server) leafDecode(c *call) {
	id, idErr := pasted.Parse(string(c.http.FormValue("snowflakeId")))
	layout, layoutErr := s.Service.Layout("")
	var decoded pasted.Decoded
	if idErr == nil && layoutErr == nil {
		decoded, idErr = pasted.Decode(layout, id)
	}
	if err := cmp.Or(service.BadRequest(idErr), layoutErr); err != nil {
		sendJSON(c, leafDecoded{Error: err.Error()})
		return
	}
	sendJSON(c, leafDecoded{
		Timestamp:  fmt.Sprintf("%d(%s)", decoded.UnixMilli, time.UnixMilli(decoded.UnixMilli).Format("2006-01-02 15:04:05.000")),
		SequenceID: strconv.Itoa(decoded.Sequence), WorkerID: strconv.Itoa(decoded.Worker),
	})
}

// toStatusPage redirects by a relative path, which holds behind a proxy's prefix.
func toStatusPage(c *call) {
	c.http.Response.Header.Set("Location", "./#segments")
	c.http.SetStatusCode(http.StatusFound)
}
