package statuspage

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/pasted"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/snowflake"
)

const (
	// MaxFormBytes bounds a posted form, in which a character takes up to 9 bytes.
	MaxFormBytes = 1 << 20
	// maxSplit is the most IDs that are drawn bit by bit. More are a table.
	maxSplit = 3
)

var errTooLong = errors.New("the text is too long: the form takes 1 MiB. Give the file to `sfnode decode`")

// decoder is the box that decodes the IDs of a pasted text.
type decoder struct {
	Input, Layout string
	Presets       []string
	IDs           table[splitID]
	Warnings      []string
	Err           error
	// ours says that the IDs were read with the layout of this daemon's cluster.
	ours bool
}

type splitID struct {
	pasted.Decoded
	// Fields is empty in a table.
	Fields []bitField
	// Origin is zero if the ID was not looked up.
	Origin   cluster.Origin
	TraceErr error
}

type bitField struct{ Name, Bits, Value, Detail string }

// decode reads the posted form, or the query of a link. stored is the cluster's layout as last read, if at all.
func decode(issuer *service.Service, r *http.Request, stored string) decoder {
	d := decoder{Presets: append(snowflake.Presets(), snowflake.DecodeOnlyPresets()...)}
	r.Body = http.MaxBytesReader(nil, r.Body, MaxFormBytes)
	if _, tooLong := errors.AsType[*http.MaxBytesError](r.ParseForm()); tooLong {
		d.Err = errTooLong
	}
	if d.Input, d.Layout = r.Form.Get("id"), r.Form.Get("layout"); d.Input == "" {
		return d
	}
	layout, layoutErr := issuer.Layout(d.Layout)
	if layoutErr != nil && d.Layout == "" {
		if layout, layoutErr = snowflake.ParseLayout(cmp.Or(stored, "twitter")); stored == "" {
			d.Warnings = []string{"This node has not read its cluster's layout yet, so these IDs are read as twitter. Choose another layout if yours differs."}
		}
	}
	if layoutErr != nil {
		layout = snowflake.Twitter() // so that a fault of the text is shown too
	}
	all, warnings, err := pasted.DecodeText(layout, d.Layout, d.Input)
	if d.Err = errors.Join(err, layoutErr); layoutErr != nil {
		return d
	}
	d.Warnings, d.ours = append(d.Warnings, warnings...), issuer.Issues(layout)
	shown := firstRows(all)
	d.IDs.Omitted = shown.Omitted
	for _, decoded := range shown.Rows {
		split := splitID{Decoded: decoded}
		if len(all) <= maxSplit {
			split.Fields = bitFields(layout, decoded)
		}
		d.IDs.Rows = append(d.IDs.Rows, split)
	}
	return d
}

// bitFields covers all 64 bits, from the highest.
func bitFields(layout snowflake.Layout, decoded pasted.Decoded) []bitField {
	var fields []bitField
	id, _ := pasted.Parse(decoded.ID) // it has been decoded
	bits := fmt.Sprintf("%064b", id)
	take := func(name string, width int, value, detail string) {
		if width > 0 {
			fields, bits = append(fields, bitField{Name: name, Bits: bits[:width], Value: value, Detail: detail}), bits[width:]
		}
	}
	worker, split := strconv.Itoa(decoded.Worker), ""
	if decoded.Datacenter != nil {
		split = fmt.Sprintf("datacenter %d, machine %d", *decoded.Datacenter, *decoded.Machine)
	}
	take("unused", 64-layout.TimeBits-layout.WorkerBits-layout.SequenceBits, "", "")
	if layout.WorkerFirst {
		take("worker", layout.WorkerBits, worker, split)
	}
	take("time", layout.TimeBits, decoded.Time, fmt.Sprintf("Unix time %d ms", decoded.UnixMilli))
	if !layout.WorkerFirst && !layout.WorkerLast {
		take("worker", layout.WorkerBits, worker, split)
	}
	take("sequence", layout.SequenceBits, strconv.Itoa(decoded.Sequence), "")
	take("worker", len(bits), worker, split)
	return fields
}
