package service

import (
	"encoding/json"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/logwriter"
	"github.com/sfnode/sfnode/internal/cluster"
)

type auditLine struct {
	Time    string     `json:"time"`
	Client  string     `json:"client"`
	Remote  string     `json:"remote"`
	Mode    string     `json:"mode"`
	Name    string     `json:"name,omitempty"`
	Count   int        `json:"count"`
	IDs     []auditRun `json:"ids,omitempty"`
	Numbers []string   `json:"numbers,omitempty"`
}

// auditRun is the IDs from First to Last, Stride apart.
type auditRun struct {
	First  int64 `json:"first,string"`
	Last   int64 `json:"last,string"`
	Stride int64 `json:"stride,string"`
}

// auditLog writes each line before the reply is sent, while the log keeps up.
// A lost line is reported, and does not stop issuing.
type auditLog struct {
	log hclog.Logger
	out *logwriter.Writer
	// reportedAt is a Unix time. A log that loses every other line must not flood the other.
	reportedAt atomic.Int64
}

const auditReportSeconds = 60

func (a *auditLog) record(request Request, count int, batch Batch, numbers ...string) {
	line := auditLine{
		Time: cluster.FormatMilli(time.Now().UnixMilli()), Client: request.Client.name, Remote: request.Remote,
		Mode: request.Mode.String(), Name: request.Name, Count: count, Numbers: numbers,
	}
	for _, r := range batch {
		if r.count == 1 {
			r.stride = 1
		}
		line.IDs = append(line.IDs, auditRun{First: r.first, Last: r.last(), Stride: r.stride})
	}
	if err := json.NewEncoder(a.out).Encode(line); err != nil {
		if last, now := a.reportedAt.Load(), time.Now().Unix(); now-last >= auditReportSeconds && a.reportedAt.CompareAndSwap(last, now) {
			a.log.Error("cannot write the audit log; IDs are issued unrecorded", "error", err)
		}
	}
}
