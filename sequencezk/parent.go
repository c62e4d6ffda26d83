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
}

// run is the outcome of one multi.
type run struct {
	// first is the counter's value before the multi, or MaxID + 1 at the ceiling.
	first int64
	// children are the ephemeral znodes that the multi left, two at most.
	children []string
}

func newParent(fullPath string, stat *zk.Stat) parent {
	return parent{path: fullPath, createdZxid: stat.Czxid, createdMilli: stat.Ctime}
}

// maxRun is how many IDs fit in one request: two ops each, with a few to spare.
func (p parent) maxRun() int {
	return min(maxRunLength, zkclient.LargeRequestBytes/(2*(len(p.path)+opBytes))-2)
}

// advance moves the counter on by count in one multi, which also deletes the
// children of the run before.
//
// Those children are a guard. A znode with children cannot be deleted, so if
// they are still there, the parent is still the same one. Without a guard it
// takes a read after the write to know that.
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
	if err == nil && len(guard) == 0 {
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
func advanceOps(prefix string, count int, guard []string) []any {
	acl := childACL()
	numbered := &zk.CreateRequest{Path: prefix, Acl: acl, Flags: zk.FlagEphemeralSequential}
	createFiller := &zk.CreateRequest{Path: prefix, Acl: acl, Flags: zk.FlagEphemeral}
	deleteFiller := &zk.DeleteRequest{Path: prefix, Version: anyVersion}

	ops := make([]any, 0, len(guard)+2*count)
	for _, child := range guard {
		ops = append(ops, &zk.DeleteRequest{Path: child, Version: anyVersion})
	}
	for i := range count {
		if i == 0 || i == count-1 {
			ops = append(ops, numbered)
		} else {
			ops = append(ops, createFiller, deleteFiller)
		}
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
	stat, err := readStat(conn, p.path)
	if err != nil {
		return err
	}
	return p.checkSame(stat)
}

func (p parent) checkSame(stat *zk.Stat) error {
	if newParent(p.path, stat) != p {
		return fmt.Errorf("%w: %s was deleted and created again, so it would repeat IDs; %s", ErrRewound, p.path, rewoundAdvice)
	}
	return nil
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
