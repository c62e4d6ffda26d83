package pasted

import (
	"strconv"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/snowflake"
)

// Decoded is an ID's fields as the command line and the daemon show them.
type Decoded struct {
	ID        string `json:"id"`
	Time      string `json:"time"`
	UnixMilli int64  `json:"unix_ms"`
	Worker    int    `json:"worker"`
	// Datacenter and Machine are nil unless the layout splits the worker ID.
	Datacenter *int `json:"datacenter,omitempty"`
	Machine    *int `json:"machine,omitempty"`
	Sequence   int  `json:"sequence"`
}

// Decode splits id by layout.
func Decode(layout snowflake.Layout, id uint64) (Decoded, error) {
	parts, err := layout.DecodeUnsigned(id)
	if err != nil {
		return Decoded{}, err
	}
	decoded := Decoded{
		ID: strconv.FormatUint(id, 10), Time: cluster.FormatMilli(parts.Time.UnixMilli()), UnixMilli: parts.Time.UnixMilli(),
		Worker: parts.Worker, Sequence: parts.Sequence,
	}
	if layout.DatacenterBits > 0 {
		datacenter, machine := layout.SplitWorker(parts.Worker)
		decoded.Datacenter, decoded.Machine = &datacenter, &machine
	}
	return decoded, nil
}

// DecodeText decodes the one or more IDs that [Find] finds. spec is the layout as the user wrote it, if at all.
func DecodeText(layout snowflake.Layout, spec, text string) (all []Decoded, warnings []string, err error) {
	ids, doubt, err := Find(layout, text)
	if err != nil {
		return nil, nil, err
	}
	for _, id := range ids {
		decoded, err := Decode(layout, id)
		if err != nil {
			return nil, nil, err
		}
		all = append(all, decoded)
	}
	for _, warning := range []string{snowflake.OrderWarning(spec), doubt} {
		if warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return all, warnings, nil
}
