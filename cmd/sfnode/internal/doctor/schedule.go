package doctor

import (
	"context"
	"fmt"
	"time"
)

// grace is how long a check may take to explain why its time ran out.
const grace = time.Second

// check is one examination under way.
type check struct {
	name, subject string
	done          chan struct{}
	result        findings
	// overdue ends when the check is given up.
	overdue context.Context
}

// schedule runs checks side by side, and reports them in the order of their start.
type schedule struct {
	ctx, overdue context.Context
	checks       []*check
}

// start runs examine once all that it needs has ended. If one of those has failed, the result is unknown.
func (s *schedule) start(name, subject string, examine func(context.Context) findings, needs ...*check) *check {
	c := &check{name: name, subject: subject, done: make(chan struct{}), overdue: s.overdue}
	s.checks = append(s.checks, c)
	go func() {
		defer close(c.done)
		for _, needed := range needs {
			if !needed.allows() {
				c.result = found(Unknown, fmt.Sprintf("not checked, because of the result of %q", needed.name), "correct that first").of(name, subject)
				return
			}
		}
		c.result = examine(s.ctx).of(name, subject)
	}()
	return c
}

// wait does not rely on the check's watching its context: a file system or a driver may hang.
func (c *check) wait() findings {
	select {
	case <-c.done:
	case <-c.overdue.Done():
	}
	select {
	case <-c.done:
		return c.result
	default:
		return found(Unknown, fmt.Sprintf("no answer within %v", checkTime), "run the command again").of(c.name, c.subject)
	}
}

// allows reports whether the checks that build on this one can run.
func (c *check) allows() bool {
	status := newReport(c.wait()).Status
	return status == OK || status == Warning
}

func (s *schedule) results() (all findings) {
	for _, c := range s.checks {
		all = append(all, c.wait()...)
	}
	return all
}
