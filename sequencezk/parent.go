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
	maxRunLength = 1000
	// opBytes is more than an op adds to its parent's path: header, child's name, ACL and flags.
	opBytes = 80
)

// run is numbers that one client alone has drawn. All but the last follow first with no gap.
type run struct {
	// At the ceiling, first or last is MaxID + 1.
	first, last int64
	// children are the ephemeral znodes that the last multi left, two at most.
	children []string
	// guarded tells that the znode is still the one that the guard was made in.
	guarded bool
}

// maxRun is how many IDs fit in one request: two ops each, with a few to spare.
func maxRun(fullPath string) int {
	return min(maxRunLength, zkclient.LargeRequestBytes/(2*(len(fullPath)+opBytes))-2)
}

// draw takes count numbers, the last in a write of its own.
//
// Before ZooKeeper 3.5.5, a snapshot can hold only the first ops of a multi, and
// a restart then loses the rest. A multi's first op is never lost, and a create
// logs the counter's whole value. So the second write makes the first one last.
// No call tells the version of every server, so this is done on all.
func (c *Client) draw(conn *zk.Conn, fullPath string, count int, guard []string) (run, error) {
	if err := c.zk.Vouch(conn, fullPath); err != nil {
		return run{}, err
	}
	if count == 1 {
		return advance(conn, fullPath, 1, guard)
	}
	bulk, err := advance(conn, fullPath, count-1, guard)
	if err != nil {
		return run{}, err
	}
	r, err := advance(conn, fullPath, 1, bulk.children)
	if err != nil {
		return run{children: bulk.children}, err
	}
	r.first, r.guarded = bulk.first, r.guarded && bulk.guarded
	return r, nil
}

// advance moves the counter on by count in one multi, which also deletes the
// children of the run before.
//
// Those children are a guard. A znode with children cannot be deleted, so if
// they are still there, the parent is still the same one. Without a guard it
// takes a read after the write to know that.
func advance(conn *zk.Conn, fullPath string, count int, guard []string) (run, error) {
	prefix := childPrefix(fullPath)
	results, err := conn.Multi(advanceOps(prefix, count, guard)...)
	if errors.Is(err, zk.ErrNoNode) {
		if len(guard) == 0 {
			return run{}, notFound(fullPath)
		}
		if err := deleteChildren(conn, guard); err != nil {
			return run{}, err
		}
		return advance(conn, fullPath, count, nil)
	}
	if err != nil {
		return run{}, err
	}
	r := run{guarded: len(guard) > 0}
	for _, result := range results {
		if len(result.String) > len(prefix) && strings.HasPrefix(result.String, prefix) {
			r.children = append(r.children, result.String)
		}
	}
	r.first, err = firstOfRun(prefix, r.children, count)
	r.last = r.first + int64(count) - 1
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
	deleteFiller := &zk.DeleteRequest{Path: prefix, Version: zkclient.AnyVersion}

	ops := make([]any, 0, len(guard)+2*count)
	for i := range count {
		if i == 0 || i == count-1 {
			ops = append(ops, numbered)
		} else {
			ops = append(ops, createFiller, deleteFiller)
		}
	}
	for _, child := range guard {
		ops = append(ops, &zk.DeleteRequest{Path: child, Version: zkclient.AnyVersion})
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

func deleteChildren(conn *zk.Conn, children []string) error {
	for _, child := range children {
		if err := conn.Delete(child, zkclient.AnyVersion); err != nil && !errors.Is(err, zk.ErrNoNode) {
			return err
		}
	}
	return nil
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
