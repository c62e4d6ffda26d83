package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/protocol"
	"github.com/sfnode/sfnode/internal/zkclient"
	"github.com/sfnode/sfnode/internal/zkpath"
)

const (
	clockAdvice = `correct whichever clock is wrong; see "A wrong clock" in docs/how-to/operations.md`
	// notableOffset is that of the alert SfnodeClockOffset.
	notableOffset = 2 * time.Second
	// heartbeatWait outlasts two heartbeats.
	heartbeatWait = 7 * time.Second
	heartbeatPoll = 100 * time.Millisecond
	// watchedWorkers bounds the load of that polling.
	watchedWorkers = 4
)

var errNoHeartbeat = errors.New("ZooKeeper tells the time only in a write, and no running node made one")

// reading is what the store's clock showed at some moment between asked and answered.
type reading struct{ asked, shown, answered time.Time }

func (e *exam) checkClock(ctx context.Context) findings {
	if behind := e.checkRecordedTime(ctx); behind != nil {
		return behind
	}
	if e.config.Backend.IsLocal() {
		return passed("it is not behind the time recorded for this node")
	}
	const byHand = "check that this host runs NTP"
	store := cluster.At(e.stores.Leases, e.config.Backend.Cluster)
	if !store.HasClock() {
		return found(Unknown, "the store tells no time", byHand)
	}
	var clock reading
	var err error
	if e.stores.Session != nil {
		clock, err = e.overhearClock(ctx)
	} else {
		clock.asked = time.Now()
		clock.shown, err = store.StoreTime(ctx)
		clock.answered = time.Now()
	}
	if errors.Is(err, errNoHeartbeat) {
		return found(Unknown, err.Error(), byHand+", or run the command while a node runs")
	}
	if err != nil {
		return unanswered(err, "let the user read the server's time; if the check of the pool fails too, follow its advice first")
	}
	return clock.judge(e.config.Node.MaxClockSkew)
}

// checkRecordedTime returns nil unless a node of this name would refuse to start.
func (e *exam) checkRecordedTime(ctx context.Context) findings {
	if e.cluster == nil {
		return nil
	}
	record, err := e.cluster.Recall(ctx, e.node.Name)
	if err != nil {
		return unanswered(err, "run `sfnode cluster forget` on this node's name")
	}
	now := time.Now().UnixMilli()
	joining, _ := protocol.Start(protocol.Config{})
	if _, action := protocol.Step(joining, protocol.Observation{Outcome: protocol.Done, Now: now, Recorded: record.Timestamp}); action.Reason != protocol.ClockBehind {
		return nil
	}
	return found(Failure, fmt.Sprintf("it reads %s, but this node has already been at %s", cluster.FormatMilli(now), cluster.FormatMilli(record.Timestamp)),
		"correct the clock, or run `sfnode cluster forget` on this node's name if the record is wrong")
}

// judge asks the protocol what a joining node would do.
func (r reading) judge(maxSkew time.Duration) findings {
	margin := r.answered.Sub(r.asked) / 2
	offset, side := r.asked.Add(margin).Sub(r.shown), "ahead of"
	if offset < 0 {
		offset, side = -offset, "behind"
	}
	detail := fmt.Sprintf("it is %v %s the store's, give or take %v", offset.Round(time.Millisecond), side, margin.Round(time.Millisecond))
	joining := protocol.State{Config: new(cluster.Cluster).Protocol(0, 0, maxSkew), Phase: protocol.Timing, AskedAt: r.asked.UnixMilli()}
	_, action := protocol.Step(joining, protocol.Observation{Outcome: protocol.Done, Now: r.answered.UnixMilli(), StoreTime: r.shown.UnixMilli()})
	switch {
	case action.Reason == protocol.ClockSkew:
		return found(Failure, fmt.Sprintf("%s; --max-clock-skew is %v", detail, maxSkew), clockAdvice)
	case offset-margin > notableOffset:
		return found(Warning, detail, clockAdvice)
	}
	return passed("%s", detail)
}

// overhearClock waits for a running node to renew its record, which ZooKeeper's leader stamps with its time.
func (e *exam) overhearClock(ctx context.Context) (reading, error) {
	znodes, err := e.liveWorkerZnodes(ctx)
	if err != nil {
		return reading{}, err
	}
	var before zk.Stat
	var beforeAt time.Time
	for began := time.Now(); len(znodes) > 0 && time.Since(began) < heartbeatWait; failure.Sleep(ctx, heartbeatPoll) {
		asked := time.Now()
		latest, err := zkclient.Call(ctx, e.stores.Session, func(conn *zk.Conn) (zk.Stat, error) { return lastWritten(conn, znodes) })
		if err != nil {
			return reading{}, err
		}
		if before.Mzxid != 0 && latest.Mzxid > before.Mzxid {
			return reading{asked: beforeAt, shown: time.UnixMilli(latest.Mtime), answered: time.Now()}, nil
		}
		before, beforeAt = latest, asked
	}
	return reading{}, errNoHeartbeat
}

func (e *exam) liveWorkerZnodes(ctx context.Context) (znodes []string, err error) {
	if e.cluster == nil {
		return nil, nil
	}
	report, err := e.cluster.Report(ctx, time.Now().UnixMilli())
	for _, worker := range report.Workers {
		if worker.State == cluster.Live && len(znodes) < watchedWorkers {
			znodes = append(znodes, fmt.Sprintf("%s/%s/%d", e.cluster.Location(), zkpath.Workers, worker.ID))
		}
	}
	return znodes, err
}

func lastWritten(conn *zk.Conn, znodes []string) (latest zk.Stat, err error) {
	if _, err := conn.Sync("/"); err != nil { // a follower may lag
		return latest, err
	}
	for _, znode := range znodes {
		exists, stat, err := conn.Exists(znode)
		if err != nil {
			return latest, err
		}
		if exists && stat.Mzxid > latest.Mzxid {
			latest = *stat
		}
	}
	return latest, nil
}
