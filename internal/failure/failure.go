// Package failure gives errors the same meaning in every package, and holds the
// one list of what can be retried, and the one loop that does it.
//
// An error that wraps none of the sentinels made here is taken for an outage.
package failure

import "errors"

// The meanings that node, segment and sequencezk share. Each package exports
// them under its own words, through [Sentinel.Worded].
var (
	Unavailable = &Sentinel{text: "unavailable", remedy: retryNow}
	Closed      = Temporary("closed") // another node may serve
	Refused     = Permanent("refusing to continue")
	NotFound    = Permanent("not found")
	Exists      = Permanent("exists already")
	Exhausted   = Permanent("exhausted")
	Rewound     = Permanent("rewound")
	// Invalid is a bad argument. It also matches Refused.
	Invalid = &Sentinel{text: "invalid argument", remedy: needsPerson, broader: Refused}
)

// The meanings that only node exports. They are here so that package cause can tell them apart.
var (
	Fenced      = Temporary("the cluster is fenced")
	ClockBehind = Permanent("the clock is behind")
	ClockSkew   = Permanent("the clock disagrees with the store's")
)

// NoAnswerYet stands for a store's last answer until there is one.
var NoAnswerYet = Unavailable.Worded("the store has not answered yet")

// remedy is what cures a failure. It is an error so that errors.Is can search for it.
type remedy string

const (
	retryNow    remedy = "retry now"
	retryLater  remedy = "retry later"
	needsPerson remedy = "needs a person"
)

func (r remedy) Error() string { return string(r) }

// Sentinel is an error to compare with errors.Is.
type Sentinel struct {
	text   string
	remedy remedy
	// original is the sentinel that this one rewords, and broader one that it is a case of.
	original, broader *Sentinel
}

// Permanent makes a sentinel for an answer that waiting does not change.
func Permanent(text string) *Sentinel { return &Sentinel{text: text, remedy: needsPerson} }

// Temporary makes a sentinel for an answer that may change in seconds or
// minutes, such as a full cluster. [Retry] does not wait for that.
func Temporary(text string) *Sentinel { return &Sentinel{text: text, remedy: retryLater} }

// Worded returns a sentinel with other words. The two match each other, and all
// other wordings of s.
func (s *Sentinel) Worded(text string) error {
	return &Sentinel{text: text, remedy: s.remedy, original: s.meaning(), broader: s.broader}
}

func (s *Sentinel) Error() string { return s.text }

// Is compares meanings, not words.
func (s *Sentinel) Is(target error) bool {
	if other, ok := target.(*Sentinel); ok {
		return other.meaning() == s.meaning() || other.meaning() == s.broader
	}
	return target == s.remedy
}

func (s *Sentinel) meaning() *Sentinel {
	if s.original != nil {
		return s.original
	}
	return s
}

// IsAnswer reports whether err is a definite answer, and not an outage.
func IsAnswer(err error) bool { return errors.Is(err, needsPerson) || errors.Is(err, retryLater) }

// IsOutage reports whether err is a failure that another try at once may cure.
func IsOutage(err error) bool { return err != nil && !IsAnswer(err) }

// Retryable reports whether a caller who got err should try again later, or at another node.
func Retryable(err error) bool { return errors.Is(err, Unavailable) || !errors.Is(err, needsPerson) }
