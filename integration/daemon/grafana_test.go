package daemon_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// dashboard is deploy/dashboard.json, with what Grafana does to ask its queries.
type dashboard struct {
	Templating struct {
		List []struct{ Name, Type, Query string }
	}
	Panels []panel

	prometheus daemon
	// chosen has the values of each variable.
	chosen map[string][]string
}

type panel struct {
	Type, Title, Description string
	Panels                   []panel
	Targets                  []struct {
		Expr, LegendFormat string
		Instant            bool
	}
	FieldConfig struct {
		Defaults struct {
			Thresholds struct {
				Steps []struct {
					Color string
					Value *float64
				}
			}
		}
	}
}

// openDashboard starts a Prometheus that scrapes each job's URLs.
func openDashboard(t *testing.T, jobs map[string][]string, caFile string) *dashboard {
	t.Helper()
	config := "global: {scrape_interval: 1s}\nscrape_configs:\n"
	for job, urls := range jobs {
		config += fmt.Sprintf("- job_name: %s\n  tls_config: {ca_file: %q}\n  static_configs:\n", job, caFile)
		for _, target := range urls {
			scheme, address, _ := strings.Cut(target, "://")
			config += fmt.Sprintf("  - {targets: [%q], labels: {__scheme__: %s}}\n", address, scheme)
		}
	}
	server := daemon{t: t, Process: fixture.Process(t, tool(t, "prometheus",
		"--config.file", saved(t, config), "--storage.tsdb.path", t.TempDir(), "--web.listen-address", "127.0.0.1:0"))}
	server.url = "http://" + server.awaitLog(`Listening on.*(127\.0\.0\.1:\d+)\D`)[1]
	server.await("/-/ready", http.StatusOK, "")

	text, err := os.ReadFile("../../deploy/dashboard.json")
	require.NoError(t, err)
	d := &dashboard{prometheus: server, chosen: map[string][]string{}}
	require.NoError(t, json.Unmarshal(text, d))
	d.Panels = slices.DeleteFunc(d.Panels, func(p panel) bool { return p.Type == "row" && len(p.Panels) == 0 })
	for _, p := range d.Panels {
		require.Len(t, p.Targets, 1, p.Title)
		require.NotEmpty(t, p.Description, p.Title)
	}
	return d
}

func (d *dashboard) expand(query string) string {
	for name, values := range d.chosen {
		quoted := make([]string, len(values))
		for i, value := range values {
			quoted[i] = strings.ReplaceAll(regexp.QuoteMeta(value), `\`, `\\`)
		}
		query = strings.ReplaceAll(query, "$"+name, "("+strings.Join(quoted, "|")+")")
	}
	return strings.ReplaceAll(query, "$__rate_interval", "15s")
}

// chooseAll sets each variable to All, once its query offers exactly what is wanted.
func (d *dashboard) chooseAll(t *testing.T, want map[string][]string) {
	t.Helper()
	for _, variable := range d.Templating.List {
		if variable.Type == "datasource" {
			continue
		}
		call := regexp.MustCompile(`^label_values\((.+), (\w+)\)$`).FindStringSubmatch(d.expand(variable.Query))
		require.NotNil(t, call, variable.Query)
		fixture.Eventually(t, func() error {
			var reply struct{ Data []string }
			require.NoError(t, json.Unmarshal([]byte(d.prometheus.body("/api/v1/label/"+call[2]+"/values?match[]="+url.QueryEscape(call[1]))), &reply))
			if d.chosen[variable.Name] = reply.Data; !slices.Equal(reply.Data, slices.Sorted(slices.Values(want[variable.Name]))) {
				return fmt.Errorf("$%s offers %q, want %q", variable.Name, reply.Data, want[variable.Name])
			}
			return nil
		})
	}
	require.Len(t, d.chosen, len(want))
}

// read returns a panel's latest values, by their names in its legend.
func (d *dashboard) read(t *testing.T, p panel) map[string]float64 {
	t.Helper()
	target, now := p.Targets[0], time.Now().Unix()
	path := fmt.Sprintf("/api/v1/query_range?start=%d&end=%d&step=1&query=", now-2, now)
	if target.Instant {
		path = "/api/v1/query?query="
	}
	type point [2]json.RawMessage // the time, and the value as a string
	var reply struct {
		Data struct {
			Result []struct {
				Metric map[string]string
				Value  point
				Values []point
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(d.prometheus.body(path+url.QueryEscape(d.expand(target.Expr)))), &reply))
	values := map[string]float64{}
	for _, series := range reply.Data.Result {
		legend, latest := target.LegendFormat, series.Value
		for label, value := range series.Metric {
			legend = strings.ReplaceAll(legend, "{{"+label+"}}", value)
		}
		if !target.Instant {
			latest = series.Values[len(series.Values)-1]
		}
		value, err := strconv.ParseFloat(strings.Trim(string(latest[1]), `"`), 64)
		require.NoError(t, err)
		require.NotContains(t, values, legend, "%s has two lines of one name", p.Title)
		values[legend] = value
	}
	return values
}

func (p panel) colorOf(value float64) (color string) {
	for _, step := range p.FieldConfig.Defaults.Thresholds.Steps {
		if step.Value == nil || value >= *step.Value {
			color = step.Color
		}
	}
	return color
}

// span includes both its ends.
type span struct{ least, most float64 }

func exactly(value float64) span { return span{value, value} }

func upTo(most float64) span { return span{math.SmallestNonzeroFloat64, most} }

// view is what a panel should show: its lines by name, and the colour if it is a tile.
type view struct {
	lines map[string]span
	color string
}

func tile(color string, value span) view { return view{map[string]span{"": value}, color} }

func graph(value span, names ...string) view {
	v := view{lines: map[string]span{}}
	for _, name := range names {
		v.lines[name] = value
	}
	return v
}

func (v view) with(name string, value span) view {
	v.lines[name] = value
	return v
}

// await waits until each panel that is named has shown its view.
func (d *dashboard) await(t *testing.T, views map[string]view) {
	t.Helper()
	for title, want := range views {
		at := slices.IndexFunc(d.Panels, func(p panel) bool { return p.Title == title })
		require.NotEqual(t, -1, at, "no panel is called %q", title)
		fixture.Eventually(t, func() error {
			got := d.read(t, d.Panels[at])
			if !maps.EqualFunc(got, want.lines, func(value float64, s span) bool { return s.least <= value && value <= s.most }) {
				return fmt.Errorf("%q shows %v, want %v", title, got, want.lines)
			}
			if want.color != "" {
				require.Equal(t, want.color, d.Panels[at].colorOf(got[""]), title)
			}
			return nil
		})
	}
}
