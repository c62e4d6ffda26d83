package service

import (
	"context"
	"sync"

	"github.com/sfnode/sfnode/internal/pathname"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/sequencezk"
)

// Sequences is the sequences of one cluster, by name.
type Sequences struct {
	client    *sequencezk.Client
	directory string

	mu   sync.Mutex
	open map[string]*sequencezk.Sequence
}

// NewSequences serves the children of /sfnode/<cluster>/sequences.
func NewSequences(client *sequencezk.Client, cluster string) *Sequences {
	return &Sequences{client: client, directory: "/sfnode/" + pathname.Escape(cluster) + "/sequences", open: map[string]*sequencezk.Sequence{}}
}

// Create makes a sequence that starts at 1. It is for the command line alone.
func (s *Sequences) Create(ctx context.Context, name string) error {
	if err := segment.CheckName(name); err != nil {
		return err
	}
	return s.client.Create(ctx, s.path(name))
}

// Next returns one ID of the sequence called name.
func (s *Sequences) Next(ctx context.Context, name string) (int64, error) {
	sequence, err := s.sequence(ctx, name)
	if err != nil {
		return 0, err
	}
	return sequence.Next(ctx)
}

// Fill fills ids from the sequence called name.
func (s *Sequences) Fill(ctx context.Context, name string, ids []int64) error {
	sequence, err := s.sequence(ctx, name)
	if err != nil {
		return err
	}
	return sequence.Fill(ctx, ids)
}

// List reads ZooKeeper.
func (s *Sequences) List(ctx context.Context) ([]Counter, error) {
	stored, err := s.client.List(ctx, s.directory)
	var counters []Counter
	for _, info := range stored {
		// A znode made by hand may have a name that no request leads to.
		if name, ok := pathname.Unescape(info.Name); ok {
			counters = append(counters, Counter{Name: name, Next: info.Next, Remaining: info.Remaining})
		}
	}
	return counters, err
}

// InUse returns nothing, as a sequence has no state outside ZooKeeper.
func (*Sequences) InUse() []Counter { return nil }

func (s *Sequences) path(name string) string { return s.directory + "/" + pathname.Escape(name) }

// sequence remembers only names that exist, so that typos take up no memory.
func (s *Sequences) sequence(ctx context.Context, name string) (*sequencezk.Sequence, error) {
	s.mu.Lock()
	known := s.open[name]
	s.mu.Unlock()
	if known != nil {
		return known, nil
	}
	if err := segment.CheckName(name); err != nil {
		return nil, err
	}
	opened, err := s.client.Open(ctx, s.path(name))
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if first := s.open[name]; first != nil {
		return first, opened.Close()
	}
	s.open[name] = opened
	return opened, nil
}
