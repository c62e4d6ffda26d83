package pasted

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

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
	// Suspect is as in [Finding].
	Suspect bool `json:"-"`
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

// MaxRemarks keeps a wrong file from flooding the terminal or the page.
const MaxRemarks = 20

// DecodeText decodes the IDs of a short text. spec is the layout as the user wrote it, if at all. It
// believes an ID that ends in zeros, and marks it. The error is for rounded IDs, or for a text with
// no ID, and comes with all that could be decoded.
func DecodeText(layout snowflake.Layout, spec, text string) (all []Decoded, warnings []string, err error) {
	var rounded, others []error
	finder := Finder{Layout: layout, Found: func(finding Finding) {
		decoded, err := Decode(layout, finding.ID)
		if decoded.Suspect = finding.Suspect; !finding.Suspect {
			err = cmp.Or(finding.Err, err)
		}
		switch {
		case err == nil:
			all = append(all, decoded)
		case errors.Is(err, ErrRounded):
			rounded = append(rounded, fmt.Errorf("line %d: %w", finding.Line, err))
		default:
			others = append(others, fmt.Errorf("line %d: %w", finding.Line, err))
		}
	}}
	if finder.Read(strings.NewReader(text)) != nil {
		return nil, nil, fmt.Errorf("%.40q is not an ID, and holds none", text)
	}
	if len(all) == 0 {
		return nil, nil, errors.Join(abridged(append(rounded, others...))...)
	}
	for _, other := range abridged(others) {
		warnings = append(warnings, other.Error())
	}
	warnings = append(warnings, snowflake.OrderWarning(spec), finder.Doubt())
	return all, slices.DeleteFunc(warnings, func(warning string) bool { return warning == "" }), errors.Join(abridged(rounded)...)
}

func abridged(remarks []error) []error {
	if len(remarks) <= MaxRemarks {
		return remarks
	}
	return append(remarks[:MaxRemarks], fmt.Errorf("and %d more", len(remarks)-MaxRemarks))
}
