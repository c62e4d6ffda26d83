package httpapi

import (
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
)

// leafID answers as Meituan Leaf does: a bare number, or a 500 whatever the cause.
func (a api) leafID(mode service.Mode) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request := a.request(r, mode)
		var id int64
		var err error
		if mode == service.ModeSegment {
			request.Name, err = a.service.CounterOfLeafKey(r.Context(), leafKeyOf(r))
		}
		if err == nil {
			id, err = a.service.One(r.Context(), request)
		}
		if err != nil {
			writeErrorAs(w, http.StatusInternalServerError, err)
			return
		}
		beginReply(w, typeFor(r.Header["Accept"]))
		_, _ = io.WriteString(w, strconv.FormatInt(id, 10))
	}
}

// leafKeyOf reads the key in a path. Leaf's Spring MVC drops the parameters
// after a semicolon, and then either a trailing slash or the last dotted suffix.
func leafKeyOf(r *http.Request) service.LeafKey {
	path, slashed := strings.CutSuffix(r.URL.EscapedPath(), "/")
	escaped, _, _ := strings.Cut(path[strings.LastIndex(path, "/")+1:], ";")
	bare, _ := url.PathUnescape(escaped) // EscapedPath is well formed
	key := service.LeafKey{Sent: r.PathValue("key"), Bare: bare, Tag: bare}
	if dot := strings.LastIndex(bare, "."); dot > 0 && !slashed {
		key.Tag = bare[:dot]
	}
	return key
}

// typeFor returns JSON for a caller who prefers it to plain text. The digits are the
// same, but Spring's clients convert them to a Long only from JSON.
func typeFor(accept []string) string {
	entries := strings.ToLower(strings.Join(accept, ","))
	if !strings.Contains(entries, "application/") { // spares most callers the parsing, which allocates
		return plainText
	}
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

// leafDecode keeps Leaf's habits: local time, and a 200 for bad input.
func (a api) leafDecode(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxHeaderBytes)
	text := r.URL.Query().Get("snowflakeId")
	if text == "" && r.ParseForm() == nil {
		text = r.PostForm.Get("snowflakeId")
	}
	decoded, err := a.decodeID(text, "")
	if err != nil {
		writeJSON(w, http.StatusOK, leafDecoded{Error: err.Error()})
		return
	}
	writeJSON(w, http.StatusOK, leafDecoded{
		Timestamp:  fmt.Sprintf("%d(%s)", decoded.UnixMilli, time.UnixMilli(decoded.UnixMilli).Format("2006-01-02 15:04:05.000")),
		SequenceID: strconv.Itoa(decoded.Sequence), WorkerID: strconv.Itoa(decoded.Worker),
	})
}

// toStatusPage redirects by a relative path, which holds behind a proxy's prefix.
func toStatusPage(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Location", "./#segments")
	w.WriteHeader(http.StatusFound)
}
