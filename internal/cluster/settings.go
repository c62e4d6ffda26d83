package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/snowflake"
)

// format is the version of the stored records.
const format = 1

// Settings is the cluster's record.
type Settings struct {
	Format  int              `json:"format"`
	Layout  snowflake.Layout `json:"layout"`
	Workers Range            `json:"workers"`
	// NotBefore is the Unix millisecond before which no worker ID may be claimed.
	NotBefore int64 `json:"notBefore"`
	// ResizedAt is the Unix millisecond of the last resize. It tells the later of two ranges.
	ResizedAt int64 `json:"resizedAt,omitzero"`
	// Former has the last ranges before Workers, which nodes may still be configured with.
	Former []Range `json:"formerWorkers,omitempty"`
	// Leaving has the worker IDs that were given up and are not known to be free yet, so that other clusters keep off them.
	Leaving []Range `json:"leavingWorkers,omitempty"`
	// Adding has the ranges that resizes under way want, for the same reason.
	Adding []Range `json:"addingWorkers,omitempty"`
}

// UnmarshalJSON checks the format before anything else, since a newer one may
// give the other fields new meanings.
func (s *Settings) UnmarshalJSON(data []byte) error {
	var header struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return err
	}
	if header.Format > format {
		return fmt.Errorf("it has format %d, and this release reads up to %d; upgrade sfnode", header.Format, format)
	}
	if header.Format < 1 {
		return errors.New(`it has no "format"`)
	}
	type fields Settings
	parsed := fields{Workers: Range{Last: -1}}
	if err := json.Unmarshal(data, &parsed); err != nil {
		return err
	}
	if err := parsed.Layout.Validate(); err != nil {
		return err
	}
	*s = Settings(parsed)
	return s.Workers.Check(s.Layout)
}

// Expectation is what a caller asks of a cluster. A nil field takes the stored
// value, or the default in a new cluster.
type Expectation struct {
	Layout   *snowflake.Layout
	Workers  *Range
	NoCreate bool
	// AllowOverlap creates the cluster even if others in the store use its worker IDs.
	AllowOverlap bool
	// Exact refuses Workers that the cluster had only before a resize.
	Exact bool
	// NotBefore fences a new cluster from its first moment.
	NotBefore int64
	// Remembered, if set, are the settings of a cluster that the store may have lost. They come before the defaults.
	Remembered *Settings
	// Log, if set, is warned when the cluster is created.
	Log hclog.Logger
}

func (e Expectation) settings() (Settings, error) {
	if e.Remembered != nil {
		settings := *e.Remembered
		settings.NotBefore = max(settings.NotBefore, e.NotBefore)
		return settings, nil
	}
	settings := Settings{Format: format, Layout: snowflake.Twitter(), NotBefore: e.NotBefore}
	if e.Layout != nil {
		settings.Layout = *e.Layout
	}
	if err := settings.Layout.Validate(); err != nil {
		return Settings{}, fmt.Errorf("%w: %w", lease.ErrRefused, err)
	}
	settings.Workers = Range{Last: settings.Layout.MaxWorker()}
	if e.Workers != nil {
		settings.Workers = *e.Workers
	}
	if err := settings.Workers.Check(settings.Layout); err != nil {
		return Settings{}, fmt.Errorf("%w: %w", lease.ErrRefused, err)
	}
	return settings, nil
}

func (c *Cluster) compare(stored Settings, expected Expectation) error {
	if expected.Layout != nil && !stored.hasLayout(*expected.Layout) {
		return c.mismatch("layout", expected.Layout, stored.Layout)
	}
	if expected.Workers != nil && *expected.Workers != stored.Workers && (expected.Exact || !slices.Contains(stored.Former, *expected.Workers)) {
		return fmt.Errorf("%w, or change that with `sfnode cluster resize`", c.mismatch("worker range", expected.Workers, stored.Workers))
	}
	return nil
}

func (s Settings) hasLayout(layout snowflake.Layout) bool {
	layout.DatacenterBits = s.Layout.DatacenterBits // only a way of reading the worker ID
	return layout == s.Layout
}

func (c *Cluster) mismatch(what string, given, stored fmt.Stringer) error {
	return fmt.Errorf("%w: %w: the %s given is %v, but %s holds %v; leave the setting out to take the stored one",
		lease.ErrRefused, ErrMismatch, what, given, c.Location(), stored)
}
