package statuspage

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/pasted"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/snowflake"
)

// decoder is the box that splits the IDs of a pasted text into their bit fields.
type decoder struct {
	Input, Layout string
	Presets       []string
	IDs           []splitID
	Warnings      []string
	Err           error
	// ours says that the IDs were read with the layout of this daemon's cluster.
	ours bool
}

type splitID struct {
	pasted.Decoded
	Fields []bitField
	// Rounded marks an ID that ends as a spreadsheet would leave it.
	Rounded bool
	// Origin is zero if the ID was not looked up.
	Origin   cluster.Origin
	TraceErr error
}

type bitField struct{ Name, Bits, Value, Detail string }

func decode(issuer *service.Service, query url.Values) decoder {
	d := decoder{Input: query.Get("id"), Layout: query.Get("layout"), Presets: append(snowflake.Presets(), snowflake.DecodeOnlyPresets()...)}
	if d.Input == "" {
		return d
	}
	layout, layoutErr := issuer.Layout(d.Layout)
	if layoutErr != nil {
		layout = snowflake.Twitter() // so that a fault of the text is shown too
	}
	all, warnings, err := pasted.DecodeText(layout, d.Layout, d.Input)
	if d.Err = errors.Join(err, layoutErr); d.Err != nil {
		return d
	}
	d.Warnings, d.ours = warnings, issuer.Issues(layout)
	for _, decoded := range all {
		id, _ := (&pasted.Parser{Exact: true}).Parse(decoded.ID)
		_, doubt := new(pasted.Parser).Parse(decoded.ID)
		d.IDs = append(d.IDs, splitID{Decoded: decoded, Fields: bitFields(layout, id, decoded), Rounded: doubt != nil})
	}
	return d
}

// bitFields covers all 64 bits, from the highest.
func bitFields(layout snowflake.Layout, id uint64, decoded pasted.Decoded) []bitField {
	var fields []bitField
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
