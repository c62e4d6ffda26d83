package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/pasted"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
)

const (
	plainText = "text/plain; charset=utf-8"
	jsonText  = "application/json"
)

// problem is the shape of every error reply.
type problem struct {
	Code  string `json:"code"`
	Error string `json:"error"`
	// Others are the IDs that could be decoded, beside one that could not.
	Others []pasted.Decoded `json:"others,omitempty"`
}

var cacheControl, noStore = []byte("Cache-Control"), []byte("no-store")

// begin forbids caching: a cached ID is a duplicate.
func (c *call) begin(contentType string) {
	c.http.SetContentType(contentType)
	c.http.Response.Header.SetCanonical(cacheControl, noStore)
}

func (c *call) fail(err error) {
	status := http.StatusServiceUnavailable
	switch service.Cause(err) {
	case service.CauseBadRequest:
		status = http.StatusBadRequest
	case service.CauseNotFound:
		status = http.StatusNotFound
	}
	c.failAs(status, err)
}

func (c *call) failAs(status int, err error) {
	if service.Retryable(err) {
		c.http.Response.Header.Set("Retry-After", "1")
	}
	c.problem(status, service.Cause(err), err.Error())
}

func (c *call) problem(status int, code, text string) {
	c.http.SetStatusCode(status)
	sendJSON(c, problem{Code: code, Error: text})
}

func sendJSON[Reply any](c *call, reply Reply) {
	c.begin(jsonText)
	_ = json.NewEncoder(c.http).Encode(reply)
}

// sendID ends with no newline, so that Long.parseLong takes the body as it is. A caller who would round it gets a JSON string.
func (c *call) sendID(id int64, contentType string) {
	text := make([]byte, 0, len(`"9223372036854775807"`))
	if id > service.MaxExactDouble && c.isAxios() {
		contentType, text = jsonText, append(strconv.AppendInt(append(text, '"'), id, 10), '"')
	} else {
		text = strconv.AppendInt(text, id, 10)
	}
	c.begin(contentType)
	c.http.SetBody(text)
}

// isAxios knows the client that parses any body as JSON. In a browser only its Accept tells, which Angular shares, with the habit.
func (c *call) isAxios() bool {
	header := &c.http.Request.Header
	return bytes.HasPrefix(header.UserAgent(), []byte("axios/")) || string(header.Peek("Accept")) == "application/json, text/plain, */*"
}

// listChunk bounds the text that a long reply holds at once.
const listChunk = 24 << 10

var listBuffers = sync.Pool{New: func() any { return new([listChunk + 64]byte) }}

// sendList sends {"ids":["…"]}, with count IDs of idBytes in all. A long list is filled
// while it is sent, after the handler has returned, and an error then cuts it short.
func (c *call) sendList(count, idBytes int, fill listBody) {
	size := len("{\"ids\":[]}\n") + idBytes + count*len(`"",`) - len(",")
	if size > listChunk {
		c.http.SetBodyStream(fill, size)
	} else if _, err := fill.WriteTo(c.http); err != nil {
		c.fail(err)
		return
	}
	c.begin(jsonText)
}

// listBody is a fasthttp.BodyWriterTo, which needs neither a pipe nor a goroutine.
type listBody func(*idList) error

func (listBody) SupportsBodyWriteTo() bool { return true }
func (listBody) Read([]byte) (int, error)  { return 0, errors.ErrUnsupported }

func (fill listBody) WriteTo(w io.Writer) (int64, error) {
	buffer := listBuffers.Get().(*[listChunk + 64]byte)
	defer listBuffers.Put(buffer)
	list := idList{w: w, text: append(buffer[:0], `{"ids":[`...)}
	if err := errors.Join(fill(&list), list.err); err != nil {
		return list.sent, err
	}
	list.text = append(list.text[:len(list.text)-1], "]}\n"...)
	list.flush()
	return list.sent, list.err
}

// idList writes a list a chunk at a time.
type idList struct {
	w io.Writer
	// text is the unsent part. Callers append an ID to it between begin and end.
	text []byte
	sent int64
	err  error
}

// begin reports false once the client has gone.
func (l *idList) begin() bool {
	if len(l.text) >= listChunk {
		l.flush()
	}
	l.text = append(l.text, '"')
	return l.err == nil
}

func (l *idList) end() { l.text = append(l.text, '"', ',') }

func (l *idList) flush() {
	n, err := l.w.Write(l.text)
	l.text, l.sent, l.err = l.text[:0], l.sent+int64(n), err
}
