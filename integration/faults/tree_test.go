//go:build unix

package faults

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/sfnode/sfnode/integration/faults/fleet"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/lease"
)

// The scenarios read the tree through the raw client, not through the code under test.

func (s *scene) root() string { return "/sfnode/" + s.Cluster }

// record returns a worker ID's record, waiting for one if need be.
func (s *scene) record(worker int) (record lease.Record) {
	s.Helper()
	fixture.Eventually(s, func() error {
		if _, err := s.observer.Sync(s.root()); err != nil {
			return err
		}
		data, _, err := s.observer.Get(fmt.Sprint(s.root(), "/workers/", worker))
		if err != nil {
			return err
		}
		return json.Unmarshal(data, &record)
	})
	return record
}

// awaitRenewal waits until each daemon's reservation has been extended once more.
func (s *scene) awaitRenewal(daemons ...*fleet.Daemon) {
	s.Helper()
	var before []lease.Record
	for _, d := range daemons {
		before = append(before, s.record(d.Stats().Worker))
	}
	for i, d := range daemons {
		fixture.Eventually(s, func() error {
			if now := s.record(d.Stats().Worker); now.Name != d.Name || now.Until <= before[i].Until {
				return fmt.Errorf("%s has not renewed %+v", d.Name, now)
			}
			return nil
		})
	}
}

// awaitMembers waits until the cluster has exactly count members.
func (s *scene) awaitMembers(count int) {
	s.Helper()
	s.awaitMemberNames(func(names []string) bool { return len(names) == count })
}

// awaitPinnedMembers waits until the members are these daemons, put back as <token>-w<worker>.
func (s *scene) awaitPinnedMembers(daemons ...*fleet.Daemon) {
	s.Helper()
	var want []string
	for _, d := range daemons {
		worker := d.Stats().Worker
		want = append(want, fmt.Sprint(s.record(worker).Token, "-w", worker))
	}
	slices.Sort(want)
	s.awaitMemberNames(func(names []string) bool { return slices.Equal(names, want) })
}

func (s *scene) awaitMemberNames(wanted func(sorted []string) bool) {
	s.Helper()
	fixture.Eventually(s, func() error {
		names, _, err := s.observer.Children(s.root() + "/members")
		if slices.Sort(names); err == nil && !wanted(names) {
			err = fmt.Errorf("the members are %q", names)
		}
		return err
	})
}
