package statuspage

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/pasted"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/snowflake"
)

// decoder is the box that splits an ID into its bit fields.
type decoder struct {
	Input, Layout string
	Presets       []string
	Fields        []bitField
	// Rounded marks an ID that ends as a spreadsheet would leave it.
	Rounded bool
	Err     error
}

type bitField struct{ Name, Bits, Value, Detail string }

func decode(issuer *service.Service, query url.Values) decoder {
	d := decoder{Input: query.Get("id"), Layout: query.Get("layout"), Presets: snowflake.Presets()}
	words := pasted.Words(d.Input)
	if len(words) != 1 {
		if d.Input != "" {
			d.Err = errors.New("paste one ID")
		}
		return d
	}
	id, parseErr := (&pasted.Parser{Exact: true}).Parse(words[0])
	layout, layoutErr := issuer.Layout(d.Layout)
	if d.Err = errors.Join(parseErr, layoutErr); d.Err == nil {
		d.Fields, d.Err = bitFields(layout, id)
		_, doubt := new(pasted.Parser).Parse(words[0])
		d.Rounded = doubt != nil
	}
	return d
}

// bitFields covers all 64 bits, from the highest.
func bitFields(layout snowflake.Layout, id uint64) ([]bitField, error) {
	decoded, err := pasted.Decode(layout, id)
	if err != nil {
		return nil, err
	}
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
	take("time", layout.TimeBits, decoded.Time, fmt.Sprintf("Unix time %d ms", decoded.UnixMilli))
	if !layout.WorkerLast {
		take("worker", layout.WorkerBits, worker, split)
	}
	take("sequence", layout.SequenceBits, strconv.Itoa(decoded.Sequence), "")
	take("worker", len(bits), worker, split)
	return fields, nil
}
