package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/abridge"
	"github.com/sfnode/sfnode/internal/zkclient"
	"github.com/sfnode/sfnode/internal/zkpath"
)

// agreementRounds is how often the servers are asked before the cluster counts as too busy to compare.
const agreementRounds = 6

const disagreementAdvice = `see "Servers that disagree" in docs/how-to/doctor.md`

// view tells the transactions that made a cluster's record and its list of workers, as one server shows them.
// Two histories can give those the same numbers, but not the same seal.
type view struct {
	created, written, workers int64
	seal                      string
}

// checkAgreement finds a server that rejoined with other data than the leader's. ZooKeeper itself does not notice.
func (e *exam) checkAgreement(ctx context.Context) findings {
	ctx, cancel := context.WithTimeout(ctx, 2*reachTime)
	defer cancel()
	sessions := map[string]*zkclient.Client{}
	for _, server := range e.stores.Session.Servers() {
		session, err := e.stores.Session.Only(server)
		if err != nil {
			return unanswered(err, "check --zk")
		}
		defer session.Close()
		sessions[server] = session
	}
	var before map[string]view
	for range agreementRounds {
		views := e.readViews(ctx, sessions)
		switch groups := groupServers(views); {
		case len(views) < 2:
			return found(Unknown, "fewer than two servers answer", "start the others, and run the command again")
		case len(groups) == 1 && strings.Contains(views[groups[0][0]].seal, "/"):
			return found(Failure, "the cluster has more than one seal, so nothing can be written", disagreementAdvice)
		case len(groups) == 1:
			return passed("the %d servers that answer show the same cluster", len(views))
		case maps.Equal(views, before): // so no write came between two of the reads
			return found(Failure, describeSplit(groups), disagreementAdvice)
		}
		before = views
	}
	return found(Unknown, "the cluster changed while its servers were compared", "run the command again")
}

// readViews drops from sessions the servers that do not answer, which the check of the version reports.
func (e *exam) readViews(ctx context.Context, sessions map[string]*zkclient.Client) map[string]view {
	views := map[string]view{}
	var mu sync.Mutex
	var readers sync.WaitGroup
	cluster := e.stores.Session.Path(zkpath.Cluster(e.config.Backend.Cluster))
	for server, session := range sessions {
		readers.Go(func() {
			if seen, err := zkclient.Call(ctx, session, func(conn *zk.Conn) (view, error) { return readView(conn, cluster) }); err == nil {
				mu.Lock()
				defer mu.Unlock()
				views[server] = seen
			}
		})
	}
	readers.Wait()
	maps.DeleteFunc(sessions, func(server string, _ *zkclient.Client) bool { _, answered := views[server]; return !answered })
	return views
}

func readView(conn *zk.Conn, cluster string) (view, error) {
	if _, err := conn.Sync(cluster); err != nil { // a sound follower may merely lag
		return view{}, err
	}
	_, record, recordErr := conn.Exists(cluster)
	_, workers, workersErr := conn.Exists(cluster + "/" + zkpath.Workers)
	seals, _, sealErr := conn.Children(cluster + "/" + zkpath.Seal)
	if slices.Sort(seals); errors.Is(sealErr, zk.ErrNoNode) || errors.Is(sealErr, zk.ErrNoAuth) {
		sealErr = nil
	}
	if err := errors.Join(recordErr, workersErr, sealErr); err != nil {
		return view{}, err
	}
	return view{created: record.Czxid, written: record.Mzxid, workers: workers.Pzxid, seal: strings.Join(seals, "/")}, nil
}

// groupServers puts together the servers with the same view, the largest group first.
func groupServers(views map[string]view) [][]string {
	byView := map[view][]string{}
	for _, server := range slices.Sorted(maps.Keys(views)) {
		byView[views[server]] = append(byView[views[server]], server)
	}
	return slices.SortedFunc(maps.Values(byView), func(a, b []string) int { return cmp.Or(len(b)-len(a), slices.Compare(a, b)) })
}

func describeSplit(groups [][]string) string {
	most, odd := abridge.List(groups[0]), abridge.List(slices.Concat(groups[1:]...))
	if len(groups[0]) == len(groups[1]) {
		return fmt.Sprintf("the servers disagree about the cluster, and none has a majority: %s against %s", most, odd)
	}
	return fmt.Sprintf("the servers disagree about the cluster: the odd one is %s, against %s", odd, most)
}
