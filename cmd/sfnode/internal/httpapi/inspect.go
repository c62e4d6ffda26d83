package httpapi

import (
	"errors"
	"io"
	"net/http"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/pasted"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
)

func live(w http.ResponseWriter, _ *http.Request) {
	beginReply(w, plainText)
	_, _ = io.WriteString(w, "ok\n")
}

func (a api) ready(w http.ResponseWriter, r *http.Request) {
	wanted, given, err := parameter(r, "for")
	if err == nil && given {
		err = a.service.ReadyFor(wanted)
	} else if err == nil {
		err = a.service.Ready()
	}
	switch {
	case err == nil:
		live(w, r)
	case errors.Is(err, service.ErrBadRequest):
		writeError(w, err)
	case a.admits(r):
		writeErrorAs(w, http.StatusServiceUnavailable, err)
	default:
		writeErrorAs(w, http.StatusServiceUnavailable, withheld{err})
	}
}

// withheld keeps an error's code, and hides its text, which may name a store.
type withheld struct{ cause error }

func (w withheld) Unwrap() error { return w.cause }
func (withheld) Error() string   { return "not ready; send the token, or read the log, to see why" }

func (a api) status(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, a.service.Status())
}

// decodedText is the first ID of a text, and what else there is to tell.
type decodedText struct {
	pasted.Decoded
	Others   []pasted.Decoded `json:"others,omitempty"`
	Warnings []string         `json:"warnings,omitempty"`
}

func (a api) decode(w http.ResponseWriter, r *http.Request) {
	layout, _, err := parameter(r, "layout")
	var decoded decodedText
	if err == nil {
		decoded, err = a.decodeText(r.PathValue("id"), layout)
	}
	if err != nil {
		writeError(w, err)
		return
	}
	writeJSON(w, http.StatusOK, decoded)
}

func (a api) decodeText(text, layoutText string) (decodedText, error) {
	layout, err := a.service.Layout(layoutText)
	if err != nil {
		return decodedText{}, err
	}
	all, warnings, err := pasted.DecodeText(layout, layoutText, text)
	if err != nil {
		return decodedText{}, service.BadRequest(err)
	}
	return decodedText{Decoded: all[0], Others: all[1:], Warnings: warnings}, nil
}

// decodeID takes one bare ID, as Leaf does. It believes an ID that ends in zeros, since programs send real ones that do.
func (a api) decodeID(text, layoutText string) (pasted.Decoded, error) {
	id, err := pasted.Parse(text)
	if err != nil {
		return pasted.Decoded{}, service.BadRequest(err)
	}
	layout, err := a.service.Layout(layoutText)
	if err != nil {
		return pasted.Decoded{}, err
	}
	decoded, err := pasted.Decode(layout, id)
	return decoded, service.BadRequest(err)
}
