// Package doctor checks a daemon's settings against its stores, and changes nothing.
package doctor

import (
	"context"
	"time"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/daemon"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/leaf"
	"github.com/sfnode/sfnode/internal/cluster"
)

const (
	// Limit is the longest that Examine takes, whatever the stores do.
	Limit = 30 * time.Second
	// checkTime is for all checks together, and leaves time to close the connections.
	checkTime = Limit - 5*time.Second
	// reachTime is how long a store may take over its first answer.
	reachTime = 5 * time.Second
)

// exam is one run of all checks. A check writes only the fields that are named
// after it, and only the checks that need it read them.
type exam struct {
	schedule
	config       daemon.Config
	certificates certificates

	// From the check of the settings.
	stores *backend.Backend
	node   *daemon.Membership // nil without Snowflake IDs

	// From the check of the cluster. Cluster is nil if it does not exist yet.
	settings cluster.Settings
	cluster  *cluster.Cluster
}

// Examine runs every check that applies to config. Remarks are the warnings that reading the settings gave.
func Examine(ctx context.Context, config daemon.Config, remarks []string) Report {
	overdue, giveUp := context.WithTimeout(ctx, checkTime+grace)
	defer giveUp()
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	e := &exam{schedule: schedule{ctx: ctx, overdue: overdue}, config: config}
	if !e.start("settings", "serve", func(context.Context) findings { return e.checkSettings(remarks) }).allows() {
		return newReport(e.results())
	}
	defer e.close()

	home, all := e.startStoreChecks()
	if config.Parts().Leases {
		exists := e.start("cluster", config.Backend.Cluster, e.checkCluster, home...)
		if !config.NoSnowflake {
			e.startWorkerChecks(exists)
		}
	}
	if !config.NoSegments {
		e.start("counters", config.Backend.Cluster, e.checkCounters, all...)
	}
	if e.stores.Sequences != nil {
		e.start("sequences", config.Backend.Cluster, e.checkSequences, home...)
	}
	results := e.results()
	// Last, since the servers' certificates are those that the other checks were shown.
	return newReport(append(results, e.certificates.judge(time.Now())...))
}

func (e *exam) startWorkerChecks(exists *check) {
	name := e.config.Backend.Cluster
	e.start("clock", e.node.Name, e.checkClock, exists)
	e.start("fence", name, e.checkFence, exists)
	e.start("pool", name, e.checkPool, exists)
	e.start("overlap", name, e.checkOverlap, exists)
	if !e.config.Backend.IsLocal() {
		e.start("journal", name, e.checkJournal)
	}
	if e.stores.Leaf != nil {
		e.start("leaf", name, e.checkLeaf, exists)
	}
}

func (e *exam) checkSettings(remarks []string) (result findings) {
	config := e.config
	if err := checkAuditLog(config.AuditLog); err != nil {
		return refusedSettings(err)
	}
	plan, err := config.Check(e.certificates.noteOwn, e.certificates.follow)
	if err != nil {
		return refusedSettings(err)
	}
	e.stores, e.node = plan.Stores, plan.Member
	if path := config.Backend.LeafConfig; path != "" {
		ofLeaf, _ := leaf.Read(path) // Open has just read it
		remarks = append(remarks, ofLeaf.Warnings...)
	}
	result = passed("the flags, the variables and the files that they name are valid")
	for _, remark := range remarks {
		result = append(result, found(Warning, remark, "check that you meant this")...)
	}
	return result
}

func refusedSettings(err error) findings {
	return found(Failure, err.Error(), "correct the setting; nothing else was checked")
}

// close does not wait for long for a frozen server's goodbye.
func (e *exam) close() {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		_ = e.stores.Close() // nothing was written, so nothing can be lost
	}()
	select {
	case <-closed:
	case <-time.After(2 * time.Second):
	}
}
