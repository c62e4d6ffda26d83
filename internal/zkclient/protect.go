package zkclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/zkpath"
	"github.com/sfnode/sfnode/lease"
)

// Writers is who may change a cluster, besides the caller.
type Writers struct {
	// digests are each user:password. The server hashes them, since it chooses the algorithm.
	digests []string
	named   []zk.ACL
}

// Add takes digest:user:password, sasl:NAME, x509:NAME or world:anyone. Its error quotes nothing.
func (w *Writers) Add(writer string) error {
	scheme, id, _ := strings.Cut(strings.TrimSpace(writer), ":")
	name, _, hasPassword := strings.Cut(id, ":")
	switch {
	case scheme == "digest" && name != "" && hasPassword:
		w.digests = append(w.digests, id)
	case scheme == "sasl" && name != "": // a password must stay out of an ACL, which anyone can read
		w.named = append(w.named, zk.ACL{Perms: zk.PermAll, Scheme: scheme, ID: name})
	case scheme == "x509" && id != "", scheme == "world" && id == "anyone":
		w.named = append(w.named, zk.ACL{Perms: zk.PermAll, Scheme: scheme, ID: id})
	default:
		return errors.New("want digest:USER:PASSWORD, sasl:NAME, x509:NAME or world:anyone")
	}
	return nil
}

// callAs is [Call] on a session that also holds the writers' passwords, so that an auth: entry covers them.
func callAs[T any](ctx context.Context, c *Client, writers Writers, requests func(*zk.Conn) (T, error)) (T, error) {
	return Call(ctx, c, func(conn *zk.Conn) (none T, err error) {
		for _, digest := range writers.digests {
			if err := conn.AddAuth("digest", []byte(digest)); err != nil {
				return none, err
			}
		}
		return requests(conn)
	})
}

// LockedOut describes the live nodes that are neither the caller nor among
// writers. A node's member znode has its [Client.OwnACL], which tells who it is.
func (c *Client) LockedOut(ctx context.Context, cluster string, writers Writers) ([]string, error) {
	if isOpen(writers.named) {
		return nil, nil
	}
	members := c.Path(zkpath.In(cluster, zkpath.Members))
	names, err := c.children(ctx, members)
	if err != nil && !errors.Is(err, zk.ErrNoNode) {
		return nil, err
	}
	var lockedOut []string
	for _, name := range names {
		description, err := callAs(ctx, c, writers, func(conn *zk.Conn) (string, error) {
			return describeIfLockedOut(conn, members+"/"+name, writers)
		})
		if err != nil && !errors.Is(err, zk.ErrNoNode) {
			return nil, err
		}
		if description != "" {
			lockedOut = append(lockedOut, description)
		}
	}
	return lockedOut, nil
}

func describeIfLockedOut(conn *zk.Conn, member string, writers Writers) (string, error) {
	acl, _, err := conn.GetACL(member)
	if err != nil || slices.ContainsFunc(acl, func(entry zk.ACL) bool { return slices.Contains(writers.named, entry) }) {
		return "", err
	}
	identity := "no credentials"
	if !isOpen(acl) {
		// The server checks the right before the version, so this changes nothing.
		if _, err := conn.SetACL(member, creatorACL(), math.MaxInt32); errors.Is(err, zk.ErrBadVersion) {
			return "", nil
		} else if !errors.Is(err, zk.ErrNoAuth) {
			return "", err
		}
		identity = strings.Join(writersOf(acl), " and ")
	}
	data, _, err := conn.Get(member)
	if err != nil {
		return "", err
	}
	var node lease.Member
	_ = json.Unmarshal(data, &node) // the znode's name will do
	return fmt.Sprintf("%q (%s)", cmp.Or(node.Name, path.Base(member)), identity), nil
}

// writersOf leaves out the hashes of passwords, and so counts those of one user.
func writersOf(acl []zk.ACL) (writers []string) {
	entries := map[string]int{}
	for _, entry := range acl {
		if entry.Scheme == "digest" {
			entry.ID, _, _ = strings.Cut(entry.ID, ":")
		}
		if entry.Perms&zk.PermWrite != 0 {
			entries[entry.Scheme+":"+entry.ID]++
		}
	}
	for _, writer := range slices.Sorted(maps.Keys(entries)) {
		if count := entries[writer]; count > 1 && strings.HasPrefix(writer, "digest:") {
			writer = fmt.Sprintf("%s (%d passwords)", writer, count)
		}
		writers = append(writers, writer)
	}
	return writers
}

// Protection is what [Client.Protect] has done.
type Protection struct {
	Znodes  int
	Writers []string
	// Closed are znodes above the cluster that the caller may not change.
	Closed []string
}

// Protect lets only the caller and writers change a cluster, its witness and
// the trees at morePaths. Anyone may read them. It is safe to run again.
func (c *Client) Protect(ctx context.Context, cluster string, writers Writers, morePaths []string) (done Protection, err error) {
	trees := c.clusterTrees(cluster)
	for _, more := range morePaths {
		trees = append(trees, c.Path(more))
	}
	for _, tree := range slices.Concat(trees[:1], trees[2:]) {
		if _, err := c.children(ctx, tree); err != nil {
			return done, fmt.Errorf("%s: %w", tree, err)
		}
	}
	return c.protect(ctx, trees, append(creatorACL(), writers.named...), writers)
}

// Reprotect gives the cluster at top the ACL that it had before a loss of data. It
// never opens a cluster, and keeps the caller in, whose password may be newer than that ACL.
// If another node was first, only own is left: a znode that the caller's password alone may protect.
func (c *Client) Reprotect(ctx context.Context, top, own string, former []zk.ACL) error {
	if len(former) == 0 || isOpen(former) || slices.ContainsFunc(former, isMasked) {
		return nil
	}
	present, err := Call(ctx, c, func(conn *zk.Conn) (acl []zk.ACL, err error) {
		if acl, _, err = conn.GetACL(top); slices.Equal(acl, former) {
			_, _ = conn.SetACL(own, former, AnyVersion) // it may be absent, or another's
		}
		return acl, err
	})
	if err != nil || slices.Equal(present, former) {
		return err
	}
	if c.HasCredentials() {
		former = slices.Concat(former, zk.AuthACL(zk.PermAll))
	}
	_, err = c.protect(ctx, []string{top, top + zkpath.WitnessSuffix}, former, Writers{})
	return err
}

func (c *Client) protect(ctx context.Context, trees []string, wanted []zk.ACL, writers Writers) (done Protection, err error) {
	// Only the server knows what auth: stands for, so the first ACL is read back.
	target, err := callAs(ctx, c, writers, func(conn *zk.Conn) (acl []zk.ACL, err error) {
		if _, err = conn.SetACL(trees[0], wanted, -1); err == nil {
			acl, _, err = conn.GetACL(trees[0])
		}
		return acl, err
	})
	if errors.Is(err, zk.ErrInvalidACL) {
		return done, fmt.Errorf("the server does not take one of the names: for sasl:NAME, its zoo.cfg needs SASLAuthenticationProvider as an authProvider (%w)", err)
	}
	if err != nil {
		return done, fmt.Errorf("%s: %w", trees[0], err)
	}
	// The server repeats an entry that auth: stands for too.
	for i := len(target) - 1; i > 0; i-- {
		if slices.Contains(target[:i], target[i]) {
			target = slices.Delete(target, i, i+1)
		}
	}
	done.Writers = writersOf(target)
	var denied error // one znode that is closed to the caller must not leave the rest open
	err = c.walkACLs(ctx, trees, func(znode string, acl []zk.ACL) error {
		if done.Znodes++; slices.Equal(acl, target) {
			return nil
		}
		_, err := callAs(ctx, c, writers, func(conn *zk.Conn) (*zk.Stat, error) { return conn.SetACL(znode, target, -1) })
		if errors.Is(err, zk.ErrNoAuth) {
			denied, err = cmp.Or(denied, fmt.Errorf("%s: %w", znode, err)), nil
		}
		return err
	})
	for above := path.Dir(trees[0]); above != "/" && err == nil; above = path.Dir(above) {
		err = c.Do(ctx, func(conn *zk.Conn) error { return admit(conn, above, trees[:2], target) })
		if errors.Is(err, zk.ErrNoAuth) {
			done.Closed, err = append(done.Closed, above), nil
		}
	}
	return done, cmp.Or(err, denied)
}

// admit lets the writers of target create below an ancestor, as they must for a
// witness or a lost cluster. It takes no right away, unless all the children are own.
func admit(conn *zk.Conn, ancestor string, own []string, target []zk.ACL) error {
	acl, stat, err := conn.GetACL(ancestor)
	if err != nil {
		return err
	}
	names, _, err := conn.Children(ancestor)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(own, ancestor+"/"+name) }) {
		if isOpen(acl) {
			return nil
		}
		// The server drops entries that repeat.
		target = slices.Concat(acl, slices.DeleteFunc(slices.Clone(target), func(entry zk.ACL) bool { return entry.Scheme == "world" }))
	}
	_, err = conn.SetACL(ancestor, target, stat.Aversion)
	return err
}
