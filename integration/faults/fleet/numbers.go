package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/sfnode/sfnode/integration/idcheck"
)

// NumberFlag declares the number of [Config.Numbers]. Its numbers are the bare values of one counter.
const NumberFlag = "--number=load={n}"

// NumberPath is the route of that number.
const NumberPath = "/v1/number/load"

// NumberReport covers all the numbers that any daemon has returned.
func (f *Fleet) NumberReport() idcheck.Report { return f.numbers.Report() }

func (d *Daemon) applyNumberLoad(ctx context.Context) {
	for d.fleet.config.Numbers && d.Alive() == nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(100 * time.Millisecond):
			_ = d.ProbeNumbers(ctx) // the faults make many fail
		}
	}
}

// ProbeNumbers asks for a few numbers, and has them checked. A daemon that cannot issue gives a [*Refusal].
func (d *Daemon) ProbeNumbers(ctx context.Context) error {
	return d.ProbeCounts(ctx, NumberPath)
}

// ProbeCounts is ProbeNumbers for the path of another counter, whose values must lie apart.
func (d *Daemon) ProbeCounts(ctx context.Context, path string) error {
	var body bytes.Buffer
	status, err := d.get(ctx, path+"?count=20", &body)
	ids := parseIDs(body.Bytes(), nil)
	d.fleet.numbers.Add(ids...)
	if err != nil || len(ids) == 20 {
		return err
	}
	if refusal := new(Refusal); status == http.StatusServiceUnavailable && json.Unmarshal(body.Bytes(), refusal) == nil {
		return refusal
	}
	return fmt.Errorf("%w: status %d: %.200q", errGarbled, status, body.Bytes())
}
