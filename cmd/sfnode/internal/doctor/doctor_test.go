package doctor

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestACheckThatHangsIsUnknownAndHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		overdue, cancel := context.WithTimeout(t.Context(), checkTime)
		defer cancel()
		s, release := schedule{ctx: overdue, overdue: overdue}, make(chan struct{})
		defer close(release)
		pass := func(context.Context) findings { return passed("fine") }
		hung := s.start("hung", "", func(ctx context.Context) findings { <-release; return pass(ctx) })
		s.start("dependent", "", pass, hung)
		s.start("independent", "", pass)
		began := time.Now()
		var statuses []Status
		for _, finding := range s.results() {
			statuses = append(statuses, finding.Status)
		}
		assert.Equal(t, []Status{Unknown, Unknown, OK}, statuses)
		assert.Less(t, time.Since(began), Limit)
	})
}

func TestAServersSummaryIsJudged(t *testing.T) {
	for summary, want := range map[string]Status{
		"Zookeeper version: 3.4.14-4c25d48, built on 03/06/2019\nMode: leader": Warning,
		"Zookeeper version: 3.5.4-beta-7f51e5b\nMode: follower":                Warning,
		"Zookeeper version: 3.5.5-390fe37\nMode: follower":                     OK,
		"Zookeeper version: 3.10.0-0\nMode: observer":                          OK,
		"This ZooKeeper instance is not currently serving requests":            Warning,
		"srvr is not executed because it is not in the whitelist.":             Unknown,
	} {
		assert.Equal(t, want, judgeSummary(summary, nil, 3)[0].Status, summary)
	}
	const alone = "Zookeeper version: 3.8.0-0\nMode: standalone"
	assert.Equal(t, OK, judgeSummary(alone, nil, 1)[0].Status)
	assert.Equal(t, Warning, judgeSummary(alone, nil, 2)[0].Status)
}

func TestASlowAnswerIsNotTakenForSkew(t *testing.T) {
	asked := time.UnixMilli(1_800_000_000_000)
	answered := asked.Add(6 * time.Second)
	for shown, want := range map[time.Time]Status{
		asked: OK, answered: OK,
		asked.Add(-10 * time.Second): Warning, answered.Add(10 * time.Second): Warning,
		asked.Add(-10001 * time.Millisecond): Failure, answered.Add(10001 * time.Millisecond): Failure,
	} {
		assert.Equal(t, want, reading{asked, shown, answered}.judge(10 * time.Second)[0].Status, shown.Sub(asked))
	}
}
