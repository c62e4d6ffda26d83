package journal

import (
	"os"
	"strings"
	"time"
)

const (
	uptimePath = "/proc/uptime"
	// Tick is the step of the boot's clock.
	Tick = 10 * time.Millisecond
	// longAgo outlasts every reservation, and can be added to a time.
	longAgo = 10 * 365 * 24 * time.Hour
)

// Moment is a time in milliseconds on the boot's clock, which Go and Java
// share, nobody can set, and runs on while the host sleeps. 0 is unknown.
// Only an heir can compare an entry's Moment with its own.
type Moment int64

// Now reads the boot's clock. Read it before the clock that it is to date.
func Now() Moment {
	uptime, _ := os.ReadFile(uptimePath)
	seconds, _, _ := strings.Cut(string(uptime), " ")
	passed, _ := time.ParseDuration(seconds + "s")
	return Moment(passed.Milliseconds())
}

// Since is never less than the time that has passed, and up to two Ticks more.
func Since(then Moment) time.Duration {
	now := Now()
	if then <= 0 || now < then {
		return longAgo
	}
	return time.Duration(now-then)*time.Millisecond + Tick
}
