package simulation

import (
	"slices"
	"time"

	"github.com/sfnode/sfnode/lease"
)

// server is the state of the fake store.
type server struct {
	// states holds every state that a key has had, for stale reads.
	states      map[string][]state
	seats       []seat
	nextNumber  int64
	clockOffset time.Duration
	// seal stands for the random name that each session replaces before it writes. It is 0 in an empty store.
	seal int
	// journal has an entry for each write, so that the store can be rewound.
	journal []backup
}

// state is a key's entry, and the write that made it.
type state struct {
	lease.Entry
	write write
}

// backup is the store just before a write of key, or of the seal if that is empty.
type backup struct {
	at         time.Duration
	key        string
	seats      []seat
	nextNumber int64
	seal       int
}

type seat struct {
	lease.Seat
	cluster string
	session *process
}

func newServer() server { return server{states: map[string][]state{}} }

// read returns the state of key as it was age writes ago.
func (s *server) read(key string, age int) state {
	states := s.states[key]
	if age >= len(states) {
		return state{}
	}
	return states[len(states)-1-age]
}

// write deletes the key if value is nil. Versions count a key's writes, as in
// ZooKeeper, so after a loss they come round again.
func (s *server) write(now time.Duration, next write, version lease.Version, value []byte) error {
	if s.read(next.key, 0).Version != version || version == 0 && value == nil {
		return lease.ErrConflict
	}
	var written state
	if value != nil {
		written = state{lease.Entry{Value: value, Version: version + 1}, next}
	}
	s.journal = append(s.journal, backup{now, next.key, slices.Clone(s.seats), s.nextNumber, s.seal})
	s.states[next.key] = append(s.states[next.key], written)
	return nil
}

func (s *server) reseal(now time.Duration, seal int) {
	s.journal = append(s.journal, backup{now, "", slices.Clone(s.seats), s.nextNumber, s.seal})
	s.seal = seal
}

// rewind undoes every write from the moment to on.
func (s *server) rewind(to time.Duration) {
	for len(s.journal) > 0 && s.journal[len(s.journal)-1].at >= to {
		undone := s.journal[len(s.journal)-1]
		s.journal = s.journal[:len(s.journal)-1]
		if undone.key != "" {
			s.states[undone.key] = s.states[undone.key][:len(s.states[undone.key])-1]
		}
		s.seats, s.nextNumber, s.seal = undone.seats, undone.nextNumber, undone.seal
	}
}

// erase removes key, and its past with it.
func (s *server) erase(key string) {
	delete(s.states, key)
	s.journal = slices.DeleteFunc(s.journal, func(entry backup) bool { return entry.key == key })
}

func (s *server) unseat(cluster, token string) {
	s.seats = slices.DeleteFunc(s.seats, func(held seat) bool { return held.cluster == cluster && held.Token == token })
}

// expire ends a session, and reports whether it had a seat.
func (s *server) expire(session *process) bool {
	before := len(s.seats)
	s.seats = slices.DeleteFunc(s.seats, func(held seat) bool { return held.session == session })
	return len(s.seats) < before
}
