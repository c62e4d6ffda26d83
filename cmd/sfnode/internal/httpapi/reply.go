package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"
	"strconv"
	"sync"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/pasted"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/internal/cause"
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
	switch cause.Of(err) {
	case cause.BadRequest:
		status = http.StatusBadRequest
	case cause.NotFound:
		status = http.StatusNotFound
	}
	c.failAs(status, err)
}

func (c *call) failAs(status int, err error) {
	if service.Retryable(err) {
		c.http.Response.Header.Set("Retry-After", "1")
	}
	c.problem(status, cause.Of(err), err.Error())
}

func (c *call) problem(status int, code, text string) {
	c.http.SetStatusCode(status)
	sendJSON(c, problem{Code: code, Error: text})
}

func (c *call) sendText(text string) {
	c.begin(plainText)
	c.http.SetBodyString(text)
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

// sendList sends {"ids":["…"]}, with count IDs of idBytes in all. A long list is written while it is sent, after the handler has returned.
func sendList[ID any](c *call, count, idBytes int, ids iter.Seq[ID], appendID func([]byte, ID) []byte) {
	body := listBody(func(w io.Writer) (sent int64, _ error) {
		buffer := listBuffers.Get().(*[listChunk + 64]byte)
		defer listBuffers.Put(buffer)
		text := buffer[:copy(buffer[:], `{"ids":[`)]
		for id := range ids {
			if len(text) >= listChunk {
				n, err := w.Write(text)
				if text, sent = text[:0], sent+int64(n); err != nil {
					return sent, err
				}
			}
			text = append(appendID(append(text, '"'), id), '"', ',')
		}
		n, err := w.Write(append(text[:len(text)-len(",")], "]}\n"...))
		return sent + int64(n), err
	})
	c.begin(jsonText)
	if size := len("{\"ids\":[]}\n") + idBytes + count*len(`"",`) - len(","); size > listChunk {
		c.http.SetBodyStream(body, size)
	} else {
		_, _ = body(c.http) // into memory
	}
}

// listBody is a fasthttp.BodyWriterTo, which needs neither a pipe nor a goroutine.
type listBody func(io.Writer) (int64, error)

func (listBody) SupportsBodyWriteTo() bool               { return true }
func (listBody) Read([]byte) (int, error)                { return 0, errors.ErrUnsupported }
func (body listBody) WriteTo(w io.Writer) (int64, error) { return body(w) }
