package zkclient

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/zkpath"
)

// clusterTrees returns the znode of a cluster, and that of its witness.
func (c *Client) clusterTrees(cluster string) []string {
	top := c.Path(zkpath.Cluster(cluster))
	return []string{top, top + zkpath.WitnessSuffix}
}

// OpenZnodes lists the lasting znodes of a cluster and its witness that anyone can change.
func (c *Client) OpenZnodes(ctx context.Context, cluster string) (open []string, err error) {
	err = c.walkACLs(ctx, c.clusterTrees(cluster), func(znode string, acl []zk.ACL) error {
		if isOpen(acl) {
			open = append(open, znode)
		}
		return nil
	})
	return open, err
}

func isOpen(acl []zk.ACL) bool {
	return slices.ContainsFunc(acl, func(entry zk.ACL) bool { return entry.Scheme == "world" && entry.Perms&^zk.PermRead != 0 })
}

// walkACLs visits the trees at queue, but for ephemeral znodes, seals and those that
// have gone. It lists the children of a znode only after visiting it.
func (c *Client) walkACLs(ctx context.Context, queue []string, visit func(znode string, acl []zk.ACL) error) error {
	for ; len(queue) > 0; queue = queue[1:] {
		znode := queue[0]
		acl, err := Call(ctx, c, func(conn *zk.Conn) ([]zk.ACL, error) {
			acl, stat, err := conn.GetACL(znode)
			if err == nil && (stat.EphemeralOwner != 0 || path.Base(path.Dir(znode)) == zkpath.Seal) {
				err = zk.ErrNoNode
			}
			return acl, err
		})
		if err == nil {
			err = visit(znode, acl)
		}
		var names []string
		if err == nil {
			names, err = c.children(ctx, znode)
		}
		if err != nil && !errors.Is(err, zk.ErrNoNode) {
			return fmt.Errorf("%s: %w", znode, err)
		}
		for _, name := range names {
			queue = append(queue, znode+"/"+name)
		}
	}
	return nil
}

func (c *Client) children(ctx context.Context, znode string) ([]string, error) {
	return Call(ctx, c, func(conn *zk.Conn) ([]string, error) {
		names, _, err := conn.Children(znode)
		slices.Sort(names)
		return names, err
	})
}
