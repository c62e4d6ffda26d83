package lease

import "encoding/json"

// Every heartbeat writes the history again, so it is short. The size is well below what a [Store] must take.
const (
	maxEarlierOwners    = 10
	maxBytesWithHistory = 2048
)

// Owner is a node that held a worker ID. No other could stamp IDs with it in
// [From, Until), which are Unix milliseconds.
type Owner struct {
	Name    string `json:"name"`
	Address string `json:"address,omitempty"`
	From    int64  `json:"from"`
	Until   int64  `json:"until"`
}

// Owners returns the record's last owner and up to 10 before it, newest first.
// It leaves out those that used no time. Uniqueness never rests on the list.
func (r Record) Owners() []Owner {
	var earlier, owners []Owner
	if json.Unmarshal([]byte(r.earlier), &earlier) != nil {
		earlier = nil // a damaged history must not bar a claim, or name a node
	}
	for _, owner := range append([]Owner{{Name: r.Name, Address: r.Address, From: r.From, Until: r.Until}}, earlier...) {
		if owner.Name != "" && 0 < owner.From && owner.From < owner.Until {
			owners = append(owners, owner)
		}
	}
	return owners
}

// succeeding returns the claim r with the history of the record that it replaces.
func (r Record) succeeding(stored Record) Record {
	if stored.Token == r.Token { // an earlier try of the same claim
		r.earlier = stored.earlier
		return r
	}
	owners := stored.Owners()
	for kept := min(len(owners), maxEarlierOwners); kept > 0; kept-- {
		list, _ := json.Marshal(owners[:kept]) // strings and numbers always encode
		r.earlier = string(list)
		if value, err := json.Marshal(r); err == nil && len(value) <= maxBytesWithHistory {
			return r
		}
	}
	r.earlier = ""
	return r
}
