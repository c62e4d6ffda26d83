package doctor

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sfnode/sfnode/cmd/sfnode/storeurl"
	"github.com/sfnode/sfnode/internal/failure"
)

// Status is the result of a check.
type Status string

const (
	// OK was checked, and is in order.
	OK Status = "ok"
	// Unknown could not be found out.
	Unknown Status = "unknown"
	// Warning is a risk that does not stop a daemon.
	Warning Status = "warning"
	// Failure stops a daemon from serving, or shows that a store has lost data.
	Failure Status = "failure"
)

// Finding is one line of a report.
type Finding struct {
	Status  Status `json:"status"`
	Check   string `json:"check"`
	Subject string `json:"subject"`
	Detail  string `json:"detail"`
	// Advice says what to do. It is empty for OK.
	Advice string `json:"advice,omitempty"`
}

// Report is all that was found.
type Report struct {
	// Status is the worst of the findings'.
	Status   Status    `json:"status"`
	Findings []Finding `json:"checks"`
}

func newReport(findings []Finding) Report {
	report := Report{Status: OK, Findings: findings}
	for _, status := range []Status{Unknown, Warning, Failure} {
		if slices.ContainsFunc(findings, func(f Finding) bool { return f.Status == status }) {
			report.Status = status
		}
	}
	return report
}

// BadSettings is the report on settings that cannot be read.
func BadSettings(err error) Report { return newReport(refusedSettings(err).of("settings", "serve")) }

// findings is what one check returns. The check's name and subject are filled in later.
type findings []Finding

func passed(format string, values ...any) findings {
	return findings{{Status: OK, Detail: fmt.Sprintf(format, values...)}}
}

func found(status Status, detail, advice string) findings {
	return findings{{Status: status, Detail: detail, Advice: advice}}
}

// unanswered is a failure if a store refused, and otherwise unknown.
func unanswered(err error, advice string) findings {
	switch {
	case errors.Is(err, storeurl.ErrUntold):
		return found(Unknown, err.Error(), "look it up on the server")
	case failure.IsAnswer(err):
		return found(Failure, err.Error(), advice)
	}
	return found(Unknown, err.Error(), "run the command again")
}

// of names the check, and the subject of the findings that have none.
func (f findings) of(check, subject string) findings {
	for i := range f {
		if f[i].Check = check; f[i].Subject == "" {
			f[i].Subject = subject
		}
	}
	return f
}

// about gives findings a subject other than their check's.
func (f findings) about(subject string) findings { return f.of("", subject) }

func (f findings) failed() bool { return newReport(f).Status == Failure }
