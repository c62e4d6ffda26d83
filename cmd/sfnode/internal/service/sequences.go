package service

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/sfnode/sfnode/internal/pathname"
	"github.com/sfnode/sfnode/internal/zkpath"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/sequencezk"
)

// Sequences is the sequences of one cluster, by name.
type Sequences struct {
	client    *sequencezk.Client
	directory string
	// opened maps a name to a *sequencezk.Sequence. They end with the client.
	opened sync.Map
}

// NewSequences serves the children of /sfnode/<cluster>/sequences.
func NewSequences(client *sequencezk.Client, cluster string) *Sequences {
	return &Sequences{client: client, directory: zkpath.In(cluster, zkpath.Sequences)}
}

// Create makes a sequence that starts at 1. It is for the command line alone.
func (s *Sequences) Create(ctx context.Context, name string) error {
	if err := segment.CheckName(name); err != nil {
		return err
	}
	return s.client.Create(ctx, s.path(name))
}

// Raise makes to the lowest ID that a sequence can still issue. It is for the command line alone.
func (s *Sequences) Raise(ctx context.Context, name string, to int64) error {
	if err := segment.CheckName(name); err != nil {
		return err
	}
	return s.client.Raise(ctx, s.path(name), to)
}

// RaiseAll is sequencezk.Client.RaiseAll. It is for the command line alone.
func (s *Sequences) RaiseAll(ctx context.Context, by int64) (int, error) {
	return s.client.RaiseAll(ctx, s.directory, by)
}

// Missing reports whether ZooKeeper says that there is no such sequence.
func (s *Sequences) Missing(ctx context.Context, name string) bool {
	stored, err := s.client.List(ctx, s.directory)
	return err == nil && !slices.ContainsFunc(stored, func(info sequencezk.Info) bool { return info.Name == pathname.Escape(name) && info.Next > 0 })
}

// Open returns the sequence called name.
func (s *Sequences) Open(ctx context.Context, name string) (Issuer, error) {
	sequence, err := s.client.Open(ctx, s.path(name))
	if err != nil {
		return nil, err
	}
	first, again := s.opened.LoadOrStore(strings.Clone(name), sequence)
	if again {
		_ = sequence.Close()
	}
	return first.(*sequencezk.Sequence), nil
}

// Polls does no I/O.
func (s *Sequences) Polls() []Poll {
	return []Poll{pollOf(s.directory, s.client.Glance(s.directory))}
}

// List reads ZooKeeper.
func (s *Sequences) List(ctx context.Context) ([]Counter, error) {
	stored, err := s.client.List(ctx, s.directory)
	var counters []Counter
	for _, info := range stored {
		// A znode made by hand may have a name that no request leads to.
		if name, ok := pathname.Unescape(info.Name); ok {
			counters = append(counters, Counter{Name: name, Next: info.Next, Remaining: info.Remaining, Rewound: info.Rewound, Err: markError("sequence", info.Rewound)})
		}
	}
	return counters, err
}

// InUse returns the sequences that this daemon knows to be rewound or gone. The
// others have no state outside ZooKeeper.
func (s *Sequences) InUse() (counters []Counter) {
	for name, value := range s.opened.Range {
		if sequence := value.(*sequencezk.Sequence); errors.Is(sequence.Err(), sequencezk.ErrRewound) {
			counters = append(counters, Counter{Name: name.(string), Remaining: sequence.Remaining(), Err: sequence.Err()})
		}
	}
	return counters
}

func (s *Sequences) path(name string) string { return s.directory + "/" + pathname.Escape(name) }
