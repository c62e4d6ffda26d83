package zkclient

import (
	"crypto/rand"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/zkpath"
)

// HasCredentials reports whether the client has a password or a Kerberos login.
func (c *Client) HasCredentials() bool { return c.config.Auth != "" || c.config.Kerberos != nil }

// MayHaveIdentity also counts a TLS certificate. A client with none can only use an open cluster.
func (c *Client) MayHaveIdentity() bool { return c.HasCredentials() || c.config.TLS != nil }

// OwnACL lets only this client's identities write, or anyone if it has no credentials.
func (c *Client) OwnACL() []zk.ACL {
	if !c.HasCredentials() {
		return zk.WorldACL(zk.PermAll)
	}
	return creatorACL()
}

func creatorACL() []zk.ACL { return append(zk.AuthACL(zk.PermAll), zk.WorldACL(zk.PermRead)...) }

// CreateWith calls create with the ACL for a new znode. Within a cluster that is
// its parent's, so that whoever may use the cluster may use the znode: the node
// of another host under Kerberos, or one with the other password during a change.
func (c *Client) CreateWith(conn *zk.Conn, znode string, create func([]zk.ACL) error) error {
	acl, err := c.inheritedACL(conn, znode)
	if err == nil && acl == nil {
		acl, err = c.firstACL(conn, znode)
	}
	if err == nil {
		err = create(acl)
	}
	if err != nil {
		return err
	}
	// [Client.Protect] changes a parent and then lists its children. So either it
	// sees this znode, or this read, which follows a write, sees its change.
	if latest, _ := c.inheritedACL(conn, znode); latest != nil && !slices.Equal(latest, acl) {
		_, _ = conn.SetACL(znode, latest, 0) // fails if Protect was first
	}
	return nil
}

// inheritedACL returns nil if znode has nothing to inherit.
func (c *Client) inheritedACL(conn *zk.Conn, znode string) ([]zk.ACL, error) {
	if !c.MayHaveIdentity() {
		return nil, nil
	}
	// A narrower entry could lock its holder out of the new znode, and hides the digests from it.
	isNarrow := func(entry zk.ACL) bool { return entry.Perms&zk.PermCreate != 0 && entry.Perms != zk.PermAll }
	for model := c.modelOf(znode); model != ""; model = c.modelOf(model) {
		switch acl, _, err := conn.GetACL(model); {
		case errors.Is(err, zk.ErrNoNode):
		case errors.Is(err, zk.ErrNoAuth), slices.ContainsFunc(acl, isNarrow):
			return nil, nil
		case slices.ContainsFunc(acl, isMasked):
			return nil, zk.ErrNoAuth
		case err == nil && len(acl) == 1 && isOpen(acl) && strings.HasPrefix(c.config.Auth, "digest:"):
			// A password protects what it creates, as soon as that locks out no live node.
			// A longer ACL was opened on purpose, for nodes that are about to lose their password.
			if lacks, err := c.someNodeLacksDigest(conn, znode); err != nil || !lacks {
				return nil, err
			}
			return acl, nil
		default:
			return acl, err
		}
	}
	return nil, nil
}

// isMasked spots a digest as the server shows it to a stranger. No password matches a copy of it.
func isMasked(entry zk.ACL) bool {
	return entry.Scheme == "digest" && strings.HasSuffix(entry.ID, ":x")
}

// someNodeLacksDigest asks the member znodes of the cluster to which znode belongs.
func (c *Client) someNodeLacksDigest(conn *zk.Conn, znode string) (bool, error) {
	top, _ := c.split(znode)
	if top == "" {
		return false, nil
	}
	members := c.Path(strings.TrimSuffix(top, zkpath.WitnessSuffix) + "/" + zkpath.Members)
	names, _, err := conn.Children(members)
	for _, name := range names {
		acl, _, err := conn.GetACL(members + "/" + name)
		if !errors.Is(err, zk.ErrNoNode) && !slices.ContainsFunc(acl, func(entry zk.ACL) bool { return entry.Scheme == "digest" }) {
			return true, nil // a broken connection fails the create that follows
		}
	}
	if errors.Is(err, zk.ErrNoNode) {
		err = nil
	}
	return false, err
}

// modelOf returns the znode from which znode inherits, or "".
func (c *Client) modelOf(znode string) string {
	switch top, below := c.split(znode); {
	case below != "", path.Base(znode) == zkpath.SequenceMark:
		return path.Dir(znode)
	case strings.HasSuffix(top, zkpath.WitnessSuffix):
		return strings.TrimSuffix(znode, zkpath.WitnessSuffix)
	}
	return ""
}

// firstACL is OwnACL, unless that would lock out all other hosts. Servers differ
// in whether they keep the host of a Kerberos principal, so it tries that out.
func (c *Client) firstACL(conn *zk.Conn, znode string) ([]zk.ACL, error) {
	if c.config.Kerberos == nil || c.config.Auth != "" {
		return c.OwnACL(), nil
	}
	probe, err := conn.Create(path.Join(path.Dir(znode), "sfnode-probe-"+rand.Text()), nil, zk.FlagEphemeral, creatorACL())
	if err != nil {
		return nil, err
	}
	acl, _, err := conn.GetACL(probe)
	_ = conn.Delete(probe, -1) // or else it goes with the session
	if slices.ContainsFunc(acl, func(entry zk.ACL) bool { return entry.Scheme == "sasl" && strings.Contains(entry.ID, "/") }) {
		return zk.WorldACL(zk.PermAll), err
	}
	return creatorACL(), err
}

// WarnIfOpen logs, once, that the client's credentials do not protect znode.
func (c *Client) WarnIfOpen(conn *zk.Conn, znode string) {
	if !c.HasCredentials() || c.warnedOfOpen.Load() {
		return
	}
	if acl, _, err := conn.GetACL(znode); err == nil && isOpen(acl) && !c.warnedOfOpen.Swap(true) {
		c.config.Logger.Warn("anyone can change this cluster's znodes, although this node has credentials; "+
			"once every node has them, run `sfnode cluster acl`", "znode", znode)
	}
}

// split is zkpath.Split for a path with the chroot, which may itself be called /sfnode.
func (c *Client) split(fullPath string) (top, below string) {
	if inChroot, is := strings.CutPrefix(fullPath, c.chroot); is {
		return zkpath.Split(inChroot)
	}
	return "", ""
}
