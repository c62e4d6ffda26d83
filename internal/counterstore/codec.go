package counterstore

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/sfnode/sfnode/internal/failure"
)

const format = 1

// storedJSON is for the stores that keep a counter as JSON, and change it with a conditional write.
type storedJSON struct {
	// Format is missing from the counters of a state file, which states it once for all.
	Format int `json:"format"`
	// Next is a pointer so that a missing value cannot restart the counter.
	Next  *int64 `json:"next"`
	Step  int64  `json:"step"`
	Shape string `json:"shape,omitempty"`
}

// Encode returns the stored form of a counter, which leaves out its name.
func Encode(record Record) []byte {
	data, _ := json.Marshal(storedJSON{Format: format, Next: &record.Next, Step: record.Step, Shape: record.Shape}) // numbers and a string cannot fail
	return data
}

// Decode reads what [Encode] or a person wrote. With an error it returns the
// record that segment.Store.List reports for a damaged counter.
func Decode(name string, data []byte) (Record, error) {
	value := storedJSON{Step: DefaultStep}
	err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &value)
	if err == nil && value.Next == nil {
		err = errors.New(`it lacks "next"`)
	}
	switch {
	case value.Format > format:
		err = fmt.Errorf("%w: counter %q has format %d, and this release reads up to %d; upgrade sfnode", failure.Refused, name, value.Format, format)
	case err != nil:
		err = fmt.Errorf(`%w: counter %q is not like {"format":1,"next":1,"step":1000}: %w`, failure.Refused, name, err)
	default:
		return Record{Name: name, Next: *value.Next, Step: value.Step, Shape: value.Shape}, nil
	}
	return Record{Name: name, Damage: err}, err
}
