package httpapi

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
)

func (a api) oneSnowflake(w http.ResponseWriter, r *http.Request) {
	count, err := countOf(r)
	if err == nil && count != 0 {
		err = fmt.Errorf("%w: /v1/id takes no count; use /v1/ids?count=N", service.ErrBadRequest)
	}
	a.answer(w, r, a.request(r, service.ModeSnowflake), 0, err)
}

func (a api) manySnowflakes(w http.ResponseWriter, r *http.Request) {
	count, err := countOf(r)
	if err == nil && count == 0 {
		err = fmt.Errorf("%w: count is missing; want ?count=N, with N from 1 to %d", service.ErrBadRequest, service.MaxCount)
	}
	a.answer(w, r, a.request(r, service.ModeSnowflake), count, err)
}

func (a api) dense(mode service.Mode) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request := a.request(r, mode)
		request.Name = r.PathValue("name")
		count, err := countOf(r)
		a.answer(w, r, request, count, err)
	}
}

// answer sends the IDs, unless the query was at fault.
func (a api) answer(w http.ResponseWriter, r *http.Request, request service.Request, count int, queryErr error) {
	if queryErr != nil {
		writeError(w, a.service.Failed(request.Mode, queryErr))
	} else if err := a.send(w, r, request, count); err != nil {
		writeError(w, err)
	}
}

// send answers a count of 0 with one ID as plain text, and any other with a list.
func (a api) send(w http.ResponseWriter, r *http.Request, request service.Request, count int) error {
	if count == 0 {
		id, err := a.service.One(r.Context(), request)
		if err == nil {
			writeID(w, id)
		}
		return err
	}
	batch, err := a.service.Many(r.Context(), request, count)
	if err != nil {
		return err
	}
	list := newIDList(w)
	defer list.close()
	for id := range batch.All() {
		if !list.begin() {
			break
		}
		list.text = strconv.AppendInt(list.text, id, 10)
		list.end()
	}
	return nil
}

func (a api) uuids(w http.ResponseWriter, r *http.Request) {
	count, err := countOf(r)
	var generate func() (uuid.UUID, error)
	if err == nil {
		generate, err = uuidVersionOf(r)
	}
	if err != nil {
		writeError(w, a.service.Failed(service.ModeUUID, err))
	} else if err := a.sendUUIDs(w, a.request(r, service.ModeUUID), count, generate); err != nil {
		writeError(w, err)
	}
}

// sendUUIDs streams a list, so an error part of the way cuts the reply short.
func (a api) sendUUIDs(w http.ResponseWriter, request service.Request, count int, generate func() (uuid.UUID, error)) error {
	if count == 0 {
		return a.service.UUIDs(request, 1, generate, func(id uuid.UUID) bool {
			beginReply(w, plainText)
			_, _ = w.Write([]byte(id.String()))
			return true
		})
	}
	list := newIDList(w)
	err := a.service.UUIDs(request, count, generate, func(id uuid.UUID) bool {
		wanted := list.begin()
		list.text = append(list.text, id.String()...)
		list.end()
		return wanted
	})
	if err == nil {
		list.close()
	}
	return err
}

// request names the caller by X-Sfnode-Client, or else by the product in its User-Agent.
func (a api) request(r *http.Request, mode service.Mode) service.Request {
	var name string
	if named := r.Header["X-Sfnode-Client"]; len(named) > 0 {
		name = named[0]
	} else if agent := r.Header["User-Agent"]; len(agent) > 0 {
		name, _, _ = strings.Cut(agent[0], "/")
	}
	return service.Request{Mode: mode, Client: a.service.Client(name), Remote: r.RemoteAddr}
}

// countOf returns 0 for a request with no count.
func countOf(r *http.Request) (int, error) {
	text, given, err := parameter(r, "count")
	if err != nil || !given {
		return 0, err
	}
	return service.ParseCount(text)
}

func uuidVersionOf(r *http.Request) (generate func() (uuid.UUID, error), err error) {
	switch version, given, err := parameter(r, "version"); {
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
func parameter(r *http.Request, name string) (value string, given bool, err error) {
	if r.URL.RawQuery == "" {
		return "", false, nil
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return "", false, service.BadRequest(err)
	}
	if values := query[name]; len(values) > 1 {
		return "", false, fmt.Errorf("%w: %s is given %d times", service.ErrBadRequest, name, len(values))
	}
	return query.Get(name), query.Has(name), nil
}
