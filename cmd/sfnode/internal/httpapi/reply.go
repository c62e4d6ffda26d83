package httpapi

import (
	"encoding/json"
	"net/http"
	"strconv"
	"sync"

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
}

// beginReply forbids caching: a cached ID is a duplicate.
func beginReply(w http.ResponseWriter, contentType string) {
	header := w.Header()
	header["Content-Type"] = []string{contentType}
	header["Cache-Control"] = []string{"no-store"}
}

func writeError(w http.ResponseWriter, err error) {
	status := http.StatusServiceUnavailable
	switch service.Cause(err) {
	case service.CauseBadRequest:
		status = http.StatusBadRequest
	case service.CauseNotFound:
		status = http.StatusNotFound
	}
	writeErrorAs(w, status, err)
}

func writeErrorAs(w http.ResponseWriter, status int, err error) {
	if service.Retryable(err) {
		w.Header().Set("Retry-After", "1")
	}
	writeJSON(w, status, problem{Code: service.Cause(err), Error: err.Error()})
}

func writeJSON[Reply any](w http.ResponseWriter, status int, reply Reply) {
	beginReply(w, jsonText)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply)
}

// writeID ends with no newline, so that Long.parseLong takes the body as it is.
func writeID(w http.ResponseWriter, id int64) {
	beginReply(w, plainText)
	_, _ = w.Write(strconv.AppendInt(make([]byte, 0, len("9223372036854775807")), id, 10))
}

// listChunk bounds the text that a long reply holds at once.
const listChunk = 24 << 10

var listBuffers = sync.Pool{New: func() any { return new([listChunk + 64]byte) }}

// idList writes {"ids":["…"]} a chunk at a time.
type idList struct {
	w      http.ResponseWriter
	buffer *[listChunk + 64]byte
	// text is the unsent part. Callers append an ID to it between begin and end.
	text []byte
}

func newIDList(w http.ResponseWriter) idList {
	beginReply(w, jsonText)
	buffer := listBuffers.Get().(*[listChunk + 64]byte)
	return idList{w: w, buffer: buffer, text: append(buffer[:0], `{"ids":[`...)}
}

// begin reports false once the client has gone.
func (l *idList) begin() bool {
	var err error
	if len(l.text) >= listChunk {
		_, err = l.w.Write(l.text)
		l.text = l.text[:0]
	}
	l.text = append(l.text, '"')
	return err == nil
}

func (l *idList) end() { l.text = append(l.text, '"', ',') }

func (l *idList) close() {
	_, _ = l.w.Write(append(l.text[:len(l.text)-1], "]}\n"...))
	listBuffers.Put(l.buffer)
}
