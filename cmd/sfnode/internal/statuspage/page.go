// Package statuspage draws the daemon's status page. It has no script and no
// outside asset, and html/template keeps users' text as text.
package statuspage

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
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
)

type view struct {
	Style template.CSS
	service.Status
	Survey  service.Survey
	Map     workerMap
	Decoder decoder
}

// Handler draws the page from issuer's status and survey.
func Handler(issuer *service.Service) http.HandlerFunc {
	page := template.Must(template.New("page").Funcs(template.FuncMap{
		"span":     span,
		"number":   func(n int64) string { return message.NewPrinter(language.English).Sprint(n) },
		"members":  firstRows[cluster.Worker],
		"counters": firstRows[service.Counter],
	}).Parse(pageText))
	styleHash := sha256.Sum256([]byte(style))
	policy := "default-src 'none'; img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'; " +
		"style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleHash[:]) + "'"
	origins := newTracer(issuer.History)
	return func(w http.ResponseWriter, r *http.Request) {
		shown := view{Style: template.CSS(style), Survey: issuer.Survey(r.Context()), Decoder: decode(issuer, r.URL.Query())}
		if shown.Decoder.ours {
			origins.trace(r.Context(), shown.Decoder.IDs)
		}
		shown.Status = issuer.Status()
		shown.Map = mapWorkers(shown.Survey.Cluster.Value, shown.NodeStatus)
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
