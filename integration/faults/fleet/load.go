package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sfnode/sfnode/snowflake"
)

// Stats is what a daemon's load has met.
type Stats struct {
	IDs       int64
	Errors    int64 // requests that were refused or broke off
	LastError error
	Garbled   int64 // whole replies that held neither the IDs asked for nor a cause

	Worker int               // of the latest ID
	Claims int64             // how often the worker ID differed from that of the batch before
	Latest map[int]time.Time // by worker ID, the time of its latest ID
}

// Refusal is a daemon's 503.
type Refusal struct {
	Code  string `json:"code"`
	Cause string `json:"error"`
}

func (r *Refusal) Error() string { return r.Code + ": " + r.Cause }

var errGarbled = errors.New("garbled reply")

// Stats returns the counts so far.
func (d *Daemon) Stats() Stats {
	d.mu.Lock()
	defer d.mu.Unlock()
	stats := d.stats
	stats.Latest = maps.Clone(stats.Latest)
	return stats
}

// Probe asks for one ID beside the load, and has it checked. A daemon that
// cannot issue gives a [*Refusal].
func (d *Daemon) Probe(ctx context.Context) error {
	ids, err := d.fetch(ctx, 1, new(bytes.Buffer), nil)
	d.fleet.checker.Add(ids...)
	return err
}

// Metric returns the value of one of the daemon's metrics that has no labels.
func (d *Daemon) Metric(ctx context.Context, name string) (float64, error) {
	var body bytes.Buffer
	if _, err := d.get(ctx, "/metrics", &body); err != nil {
		return 0, err
	}
	for line := range strings.Lines(body.String()) {
		if value, found := strings.CutPrefix(line, name+" "); found {
			return strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
	}
	return 0, fmt.Errorf("%s reports no %s", d.Name, name)
}

func (d *Daemon) applyLoad(ctx context.Context) {
	var numbers sync.WaitGroup
	defer numbers.Wait()
	numbers.Go(func() { d.applyNumberLoad(ctx) })
	config := d.fleet.config
	stream := d.fleet.checker.Stream(d.Name)
	var body bytes.Buffer
	var ids []snowflake.ID
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(time.Now().Truncate(config.Pace).Add(config.Pace))):
		}
		if d.Alive() != nil {
			return // its port may be anyone's by now
		}
		var err error
		ids, err = d.fetch(ctx, config.Batch, &body, ids[:0])
		stream.Add(ids...)
		d.count(ids, err)
	}
}

func (d *Daemon) count(ids []snowflake.ID, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	stats := &d.stats
	if err != nil {
		stats.Errors++
		stats.LastError = err
	}
	if errors.Is(err, errGarbled) {
		stats.Garbled++
	}
	if len(ids) == 0 {
		return
	}
	last, _ := snowflake.Twitter().Decode(ids[len(ids)-1]) // parseIDs yields none that is negative
	if stats.IDs == 0 {
		stats.Latest = map[int]time.Time{}
	}
	if stats.IDs == 0 || last.Worker != stats.Worker {
		stats.Claims++
	}
	stats.IDs += int64(len(ids))
	stats.Worker, stats.Latest[last.Worker] = last.Worker, last.Time
}

// fetch appends to ids. It returns the IDs of a reply that broke off too, since
// a caller could have used them.
func (d *Daemon) fetch(ctx context.Context, count int, body *bytes.Buffer, ids []snowflake.ID) ([]snowflake.ID, error) {
	status, err := d.get(ctx, "/v1/ids?count="+strconv.Itoa(count), body)
	if status == http.StatusOK {
		ids = parseIDs(body.Bytes(), ids)
	}
	if err != nil || len(ids) == count {
		return ids, err
	}
	refusal := new(Refusal)
	if status == http.StatusServiceUnavailable && json.Unmarshal(body.Bytes(), refusal) == nil && refusal.Cause != "" {
		return ids, refusal
	}
	return ids, fmt.Errorf("%w: status %d, %d of %d IDs: %.200q", errGarbled, status, len(ids), count, body.Bytes())
}

func (d *Daemon) get(ctx context.Context, path string, body *bytes.Buffer) (status int, err error) {
	body.Reset()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.url+path, nil)
	if err != nil {
		return 0, err
	}
	response, err := d.client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = body.ReadFrom(response.Body)
	return response.StatusCode, err
}

// parseIDs appends the IDs of {"ids":["1","2"]} up to the first that is cut
// short or malformed. With encoding/json, parsing would be most of a soak's work.
func parseIDs(text []byte, ids []snowflake.ID) []snowflake.ID {
	const maxDigits = 19
	text, more := bytes.CutPrefix(text, []byte(`{"ids":[`))
	for more && len(text) > 0 && text[0] == '"' {
		var value uint64
		end := 1
		for ; end < len(text) && text[end]-'0' <= 9; end++ {
			value = value*10 + uint64(text[end]-'0')
		}
		if end == 1 || end > 1+maxDigits || value > math.MaxInt64 || end == len(text) || text[end] != '"' {
			break
		}
		ids = append(ids, snowflake.ID(value))
		if more = end+1 < len(text) && text[end+1] == ','; more {
			text = text[end+2:]
		}
	}
	return ids
}
