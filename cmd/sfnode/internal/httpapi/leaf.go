package httpapi

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
)

// leafID answers as Meituan Leaf does: a bare number, or a 500 whatever the cause.
func (a api) leafID(mode service.Mode) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request := a.request(r, mode)
		if mode == service.ModeSegment {
			request.Name = r.PathValue("key")
		}
		id, err := a.service.One(r.Context(), request)
		if err != nil {
			writeErrorAs(w, http.StatusInternalServerError, err)
			return
		}
		writeID(w, id)
	}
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
