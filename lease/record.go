package lease

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/sfnode/sfnode/internal/protocol"
)

// Record is the stored state of one worker ID. Times are Unix milliseconds.
type Record struct {
	// Token identifies the owner. It is empty once the owner has released the record.
	Token   string `json:"token"`
	Name    string `json:"name"`
	Address string `json:"address,omitempty"`
	// Placement is "pinned" if the owner must keep this worker ID, and "any" if it can move to another.
	Placement string `json:"placement,omitempty"`
	// From is where the last owner's time began.
	From int64 `json:"from"`
	// Until is later than the time of every ID with this worker ID.
	Until int64 `json:"until"`
	// Alive is when the owner last found this record intact, or 0 if it was
	// unsure. A recent time tells a newcomer that the store has not been rewound.
	Alive int64 `json:"alive,omitzero"`
	// Repairs counts the times that the owner wrote this record over lost data.
	Repairs int `json:"repairs,omitzero"`

	// earlier is the JSON list behind [Record.Owners]. As text it keeps records comparable.
	earlier string
}

// recordFields is a Record without its methods.
type recordFields Record

type storedRecord struct {
	recordFields
	Earlier json.RawMessage `json:"earlier,omitempty"`
}

// MarshalJSON writes the record with its earlier owners.
func (r Record) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedRecord{recordFields(r), json.RawMessage(r.earlier)})
}

// UnmarshalJSON refuses a record with no Until, which would otherwise read as free.
func (r *Record) UnmarshalJSON(data []byte) error {
	parsed := storedRecord{recordFields: recordFields{Until: -1}}
	if err := json.Unmarshal(data, &parsed); err != nil {
		return err
	}
	if parsed.Until < 0 {
		return errors.New(`it has no valid "until"`)
	}
	*r = Record(parsed.recordFields)
	r.earlier = string(parsed.Earlier)
	return nil
}

// FreeAt reports whether another node may claim the record at nowMilli.
func (r Record) FreeAt(nowMilli int64) bool { return r.core().FreeAt(nowMilli) }

func (r Record) core() protocol.Record {
	return protocol.Record{Token: r.Token, Span: protocol.Span{From: r.From, Until: r.Until}, Alive: r.Alive, Repairs: r.Repairs}
}

func (r Record) with(core protocol.Record) Record {
	r.Token, r.From, r.Until, r.Alive, r.Repairs = core.Token, core.From, core.Until, core.Alive, core.Repairs
	return r
}

// TakenError reports that a worker ID is another node's.
type TakenError struct {
	Record Record
}

func (e *TakenError) Error() string {
	return fmt.Sprintf("the worker ID is reserved by %q", e.Record.Name)
}
