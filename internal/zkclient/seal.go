package zkclient

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/zkpath"
)

// A server that rejoins with data that the others have lost answers reads from that data. The leader judges
// a write only by its version, which two histories can share. But it also judges names.
// So each cluster has a seal, a znode with a random name, and each session replaces the seal that its server shows
// before its first write. A server that has missed any write since the loss has missed a new seal, and fails that.
// It also keeps its old seal beside the later ones, which gives it away even once it is the leader.

// resealAfter bounds how long such a server can keep a single seal, with which it could lead unnoticed.
const resealAfter = time.Minute

// vouched is the last time that a session replaced a seal.
type vouched struct {
	session *zk.Conn
	at      time.Time
}

// Vouch replaces the seal of the cluster in which znode lies, unless this session has
// lately done so. The sequences outside all clusters share one, beside their record.
func (c *Client) Vouch(conn *zk.Conn, znode string) error {
	return c.vouch(conn, znode, time.Now().Add(-resealAfter))
}

// VouchAhead replaces the seal now, so that it delays no urgent write. The next write reports any failure.
// Calls that wait together share one seal, or else a write would wait behind them all.
func (c *Client) VouchAhead(conn *zk.Conn, cluster string) {
	asked := time.Now()
	c.spawn(func() { _ = c.vouch(conn, cluster, asked) })
}

func (c *Client) vouch(conn *zk.Conn, znode string, since time.Time) error {
	top, _ := c.split(znode)
	cluster := c.Path(strings.TrimSuffix(cmp.Or(top, zkpath.OutsideRecords), zkpath.WitnessSuffix))
	c.vouching.Lock()
	defer c.vouching.Unlock()
	if last := c.vouched[cluster]; last.session == conn && last.at.After(since) {
		return nil
	}
	delete(c.vouched, cluster)
	// A client need not have the right to make a seal. And a write will find out that there is no cluster.
	if err := c.reseal(conn, cluster); err != nil && !errors.Is(err, zk.ErrNoAuth) && !errors.Is(err, zk.ErrNoNode) {
		return err
	}
	c.vouched[cluster] = vouched{conn, time.Now()}
	return nil
}

func (c *Client) reseal(conn *zk.Conn, cluster string) error {
	directory := cluster + "/" + zkpath.Seal
	shown, _, err := conn.Children(directory)
	if err == nil && len(shown) == 0 { // two sessions must not both add a seal
		_, err = conn.Delete(directory, AnyVersion), zk.ErrNoNode // fails if another was first
	}
	if errors.Is(err, zk.ErrNoNode) {
		err = c.CreateWith(conn, directory, func(acl []zk.ACL) error {
			_, err := conn.Multi(FirstSeal(cluster, acl)...)
			return err
		})
		if errors.Is(err, zk.ErrNodeExists) {
			return Contradicts(conn, directory, nil)
		}
		return err
	} else if err != nil {
		return err
	}
	if len(shown) > 1 {
		return fmt.Errorf(`%w, or did before an election: %s has %d seals; see "Servers that disagree" in docs/how-to/doctor.md`, ErrDiverged, directory, len(shown))
	}
	seal := directory + "/" + shown[0]
	// Before ZooKeeper 3.5.5, a restart can lose all but the first op of a multi. A lost delete would leave two seals.
	_, err = conn.Multi(&zk.DeleteRequest{Path: seal, Version: AnyVersion}, newSeal(directory))
	if errors.Is(err, zk.ErrNoAuth) { // a check needs no right
		_, err = conn.Multi(&zk.CheckVersionRequest{Path: seal, Version: AnyVersion})
	}
	if errors.Is(err, zk.ErrNoNode) { // if it has gone from this server too, the leader had it, and another session was first
		return Contradicts(conn, seal, new(int32))
	}
	return err
}

// FirstSeal returns the requests that give a cluster its seal.
func FirstSeal(cluster string, acl []zk.ACL) []any {
	directory := cluster + "/" + zkpath.Seal
	return []any{&zk.CreateRequest{Path: directory, Acl: acl}, newSeal(directory)}
}

// newSeal needs no ACL of the cluster's, since only its name counts.
func newSeal(directory string) *zk.CreateRequest {
	return &zk.CreateRequest{Path: directory + "/" + rand.Text(), Acl: zk.WorldACL(zk.PermRead)}
}

// Contradicts follows the leader's verdict that znode is not at version or, if that is nil, not absent.
// A server that still shows it so has another history than the leader, and the client must leave it.
func Contradicts(conn *zk.Conn, znode string, version *int32) error {
	exists, stat, err := conn.Exists(znode)
	if err == nil && exists == (version != nil) && (!exists || stat.Version == *version) {
		return fmt.Errorf("%w about %s", ErrDiverged, znode)
	}
	return err
}
