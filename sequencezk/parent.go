package sequencezk

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/zkclient"
)

const (
	anyVersion   = -1
	maxRunLength = 1000
	// opBytes is more than an op adds to its parent's path: header, child's name, ACL and flags.
	opBytes = 80
)

// parent is one incarnation of a sequence's znode.
type parent struct {
	path string
	// A wiped ensemble can hand out the same zxid again, but hardly in the same millisecond.
	createdZxid, createdMilli int64
	// raising is set by a raise, which issues no ID and so needs no confirmation.
	raising bool
}

// run is numbers that one client alone has drawn. All but the last follow first with no gap.
type run struct {
	// At the ceiling, first or last is MaxID + 1.
	first, last int64
	// children are the ephemeral znodes that the last multi left, two at most.
	children []string
}

func newParent(fullPath string, stat *zk.Stat) parent {
	return parent{path: fullPath, createdZxid: stat.Czxid, createdMilli: stat.Ctime}
}

// maxRun is how many IDs fit in one request: two ops each, with a few to spare.
func (p parent) maxRun() int {
	return min(maxRunLength, zkclient.LargeRequestBytes/(2*(len(p.path)+opBytes))-2)
}

// draw takes count numbers, the last in a write of its own.
//
// Before ZooKeeper 3.5.5, a snapshot can hold only the first ops of a multi, and
// a restart then loses the rest. A multi's first op is never lost, and a create
// logs the counter's whole value. So the second write makes the first one last.
// No call tells the version of every server, so this is done on all.
func (p parent) draw(conn *zk.Conn, count int, guard []string) (run, error) {
	if count == 1 {
		return p.advance(conn, 1, guard)
	}
	bulk, err := p.advance(conn, count-1, guard)
	if err != nil {
		return run{}, err
	}
	r, err := p.advance(conn, 1, bulk.children)
	if err != nil {
		return run{children: bulk.children}, err
	}
	r.first = bulk.first
	return r, nil
}

// advance moves the counter on by count in one multi, which also deletes the
// children of the run before.
//
// Those children are a guard. A znode with children cannot be deleted, so if
// they are still there, the parent is still the same one. Without a guard it
// takes a read after the write to know that, which also looks for the mark.
func (p parent) advance(conn *zk.Conn, count int, guard []string) (run, error) {
	prefix := childPrefix(p.path)
	results, err := conn.Multi(advanceOps(prefix, count, guard)...)
	if errors.Is(err, zk.ErrNoNode) {
		if len(guard) == 0 {
			return run{}, notFound(p.path)
		}
		if err := deleteChildren(conn, guard); err != nil {
			return run{}, err
		}
		return p.advance(conn, count, nil)
	}
	if err != nil {
		return run{}, err
	}
	var r run
	for _, result := range results {
		if len(result.String) > len(prefix) && strings.HasPrefix(result.String, prefix) {
			r.children = append(r.children, result.String)
		}
	}
	r.first, err = firstOfRun(prefix, r.children, count)
	r.last = r.first + int64(count) - 1
	if err == nil && len(guard) == 0 && !p.raising {
		err = p.confirm(conn)
	}
	if err != nil {
		_ = deleteChildren(conn, r.children) // or else they go with the session
		return run{}, err
	}
	return r, nil
}

// advanceOps creates count children. Any child moves the counter, so only the
// first and last need be sequential; those between are deleted on the spot.
// A create must come first: see draw.
func advanceOps(prefix string, count int, guard []string) []any {
	acl := childACL()
	numbered := &zk.CreateRequest{Path: prefix, Acl: acl, Flags: zk.FlagEphemeralSequential}
	createFiller := &zk.CreateRequest{Path: prefix, Acl: acl, Flags: zk.FlagEphemeral}
	deleteFiller := &zk.DeleteRequest{Path: prefix, Version: anyVersion}

	ops := make([]any, 0, len(guard)+2*count)
	for i := range count {
		if i == 0 || i == count-1 {
			ops = append(ops, numbered)
		} else {
			ops = append(ops, createFiller, deleteFiller)
		}
	}
	for _, child := range guard {
		ops = append(ops, &zk.DeleteRequest{Path: child, Version: anyVersion})
	}
	return ops
}

// firstOfRun reads the first suffix, and takes the last as proof that every
// number between them went to this multi.
func firstOfRun(prefix string, children []string, count int) (int64, error) {
	if len(children) == min(count, 2) {
		first, unique := zkclient.ParseSequence(strings.TrimPrefix(children[0], prefix))
		if !unique {
			return MaxID + 1, nil
		}
		// Inside a multi the counter overflows into negative numbers.
		last := int32(first + int64(count) - 1)
		if children[len(children)-1] == fmt.Sprintf("%s%010d", prefix, last) {
			return first, nil
		}
	}
	return 0, fmt.Errorf("%w: the server does not number children as ZooKeeper does: %d creates gave %q", ErrRefused, count, children)
}

func (p parent) confirm(conn *zk.Conn) error {
	seen, err := readSequence(conn, p.path)
	if err == nil && (seen.parent != p || seen.mark.Rewound > 0) {
		return fmt.Errorf("%w: %s", ErrRewound, p.path)
	}
	return err
}

func deleteChildren(conn *zk.Conn, children []string) error {
	for _, child := range children {
		if err := conn.Delete(child, anyVersion); err != nil && !errors.Is(err, zk.ErrNoNode) {
			return err
		}
	}
	return nil
}

func readStat(conn *zk.Conn, fullPath string) (*zk.Stat, error) {
	exists, stat, err := conn.Exists(fullPath)
	if err == nil && !exists {
		return nil, notFound(fullPath)
	}
	return stat, err
}

// nextSuffix recovers the counter. Cversion counts creates and deletes, and overflows half way.
func nextSuffix(stat *zk.Stat) int64 {
	return int64((uint32(stat.Cversion) + uint32(stat.NumChildren)) / 2)
}

// childPrefix is new for each multi, so that no other child can pass for one of its own.
func childPrefix(fullPath string) string {
	return fullPath + "/sfnode-" + strconv.FormatUint(rand.Uint64(), 36) + "-"
}

// childACL can be this narrow because the right to delete a znode lies with its parent.
func childACL() []zk.ACL { return zk.WorldACL(zk.PermRead) }

func notFound(fullPath string) error { return fmt.Errorf("%w: %s", ErrNotFound, fullPath) }
