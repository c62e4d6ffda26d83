// Package statuspage draws the daemon's status page. It has no outside
// asset, and html/template keeps users' text as text.
package statuspage

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"slices"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/internal/cluster"
)

// maxRows bounds each table.
const maxRows = 1024

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

type view struct {
	Style  template.CSS
	Script template.JS
	service.Status
	Survey  service.Survey
	Numbers []service.Number
	Workers workers
	Decoder decoder
}

// Failing counts the counters, sequences and numbers that issue nothing.
func (v view) Failing() (count int) {
	for _, counter := range slices.Concat(v.Survey.Segments.Value, v.Survey.Sequences.Value) {
		if stopped(counter) {
			count++
		}
	}
	for _, number := range v.Numbers {
		if number.Err != nil {
			count++
		}
	}
	return count
}

func stopped(counter service.Counter) bool { return counter.Err != nil && counter.Buffered == 0 }

// StoreIsAway reports a store that does not answer, though IDs may still come.
func (v view) StoreIsAway() bool {
	return v.NodeStatus != nil && v.StoreError != "" || v.Survey.Segments.Err != nil || v.Survey.Sequences.Err != nil
}

// counterRows puts those that fail first.
func counterRows(counters []service.Counter) table[service.Counter] {
	var failing, others []service.Counter
	for _, counter := range counters {
		if counter.Err != nil {
			failing = append(failing, counter)
		} else {
			others = append(others, counter)
		}
	}
	return firstRows(append(failing, others...))
}

// Handler draws the page from issuer's status and survey.
func Handler(issuer *service.Service) http.HandlerFunc {
	page := template.Must(template.New("page").Funcs(template.FuncMap{
		"span":     span,
		"number":   func(n int64) string { return message.NewPrinter(language.English).Sprint(n) },
		"members":  firstRows[cluster.Worker],
		"counters": counterRows,
		"stopped":  stopped,
		"age":      func(at time.Time) time.Duration { return time.Since(at).Round(time.Second) },
	}).Parse(pageText))
	policy := "default-src 'none'; img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'; " +
		"connect-src 'self'; style-src " + hashOf(style) + "; script-src " + hashOf(script)
	origins := newTracer(issuer.History)
	return func(w http.ResponseWriter, r *http.Request) {
		shown := view{Style: template.CSS(style), Script: template.JS(script), Survey: issuer.Survey(r.Context())}
		if shown.Decoder = decode(issuer, r, shown.Survey.Cluster.Value.Layout); shown.Decoder.ours {
			origins.trace(r.Context(), shown.Decoder.IDs.Rows)
		}
		shown.Status, shown.Numbers = issuer.Status(), issuer.DeclaredNumbers()
		shown.Workers = presentWorkers(shown.Survey.Cluster, shown.Status)
		var text bytes.Buffer
		if err := page.Execute(&text, shown); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Content-Security-Policy", policy)
		_, _ = text.WriteTo(w)
	}
}

func hashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func span(milliseconds int64) time.Duration {
	return (time.Duration(milliseconds) * time.Millisecond).Round(time.Second)
}

type table[Row any] struct {
	Rows    []Row
	Omitted int
}

func firstRows[Row any](rows []Row) table[Row] {
	shown := min(len(rows), maxRows)
	return table[Row]{Rows: rows[:shown], Omitted: len(rows) - shown}
}
