package service

import (
	"cmp"
	"fmt"
	"slices"
)

// storedModes are those that need a store, and so can be unready.
var storedModes = [...]Mode{ModeSnowflake, ModeSegment, ModeSequence}

// Ready returns why Snowflake IDs cannot be issued now or, with those turned
// off, why no segment ID can. Like ReadyFor, it does no I/O.
func (s *Service) Ready() error {
	if s.isOn(ModeSnowflake) {
		return s.ready(ModeSnowflake)
	}
	return s.ready(ModeSegment)
}

// ReadyFor takes the name of a mode, or "any" or "all" of those that are turned on.
func (s *Service) ReadyFor(wanted string) error {
	var first error
	for _, mode := range storedModes {
		if wanted == mode.String() {
			return s.ready(mode)
		}
		if !s.isOn(mode) {
			continue
		}
		if err := s.ready(mode); err != nil {
			first = cmp.Or(first, fmt.Errorf("%v IDs: %w", mode, err))
		} else if wanted == "any" {
			return nil
		}
	}
	if wanted != "any" && wanted != "all" {
		return fmt.Errorf("%w: for is %.20q; want snowflake, segment, sequence, any or all", ErrBadRequest, wanted)
	}
	return first
}

func (s *Service) isOn(mode Mode) bool {
	return s.catalogs[mode] != nil || mode == ModeSnowflake && s.config.Snowflake != nil
}

func (s *Service) ready(mode Mode) error {
	if mode == ModeSnowflake {
		return s.config.Snowflake.Status().Err
	}
	c := s.catalogs[mode]
	if c == nil {
		return disabled(mode)
	}
	// One store of several is enough to issue, and so is a buffer.
	polls := c.Polls()
	if slices.ContainsFunc(polls, func(poll Poll) bool { return poll.Err == nil }) ||
		slices.ContainsFunc(c.inUse(), func(counter Counter) bool { return counter.Buffered > 0 }) {
		return nil
	}
	return firstFailure(polls)
}
