package zkclient

import (
	"path"

	"github.com/go-zookeeper/zk"
)

// AnyVersion makes a write unconditional.
const AnyVersion = -1

// Create makes a lasting znode.
func (c *Client) Create(conn *zk.Conn, znode string, data []byte) error {
	if err := c.Vouch(conn, path.Dir(znode)); err != nil {
		return err
	}
	return c.create(conn, znode, data)
}

func (c *Client) create(conn *zk.Conn, znode string, data []byte) error {
	return c.CreateWith(conn, znode, func(acl []zk.ACL) error {
		_, err := conn.Multi(Creation(znode, data, acl)...)
		return err
	})
}

// Creation sets the data once more, because a server that kept a lost znode of that name ignores the create.
func Creation(znode string, data []byte, acl []zk.ACL) []any {
	create := &zk.CreateRequest{Path: znode, Data: data, Acl: acl}
	if data == nil {
		return []any{create}
	}
	return []any{create, &zk.SetDataRequest{Path: znode, Data: data, Version: AnyVersion}}
}

// SetAt writes data if znode is still at version. Once in 2^32 writes a version
// wraps to AnyVersion. The condition is then put on the version that the write leads to.
func (c *Client) SetAt(conn *zk.Conn, znode string, data []byte, version int32) error {
	err := c.Vouch(conn, znode)
	switch {
	case err != nil:
	case version != AnyVersion:
		_, err = conn.Set(znode, data, version)
	default:
		_, err = conn.Multi(&zk.SetDataRequest{Path: znode, Data: data, Version: AnyVersion}, &zk.CheckVersionRequest{Path: znode, Version: 0})
	}
	return err
}

// DeleteAt deletes znode if it is still at version, with the care of [Client.SetAt].
func (c *Client) DeleteAt(conn *zk.Conn, znode string, version int32) error {
	err := c.Vouch(conn, znode)
	switch {
	case err != nil:
	case version != AnyVersion:
		err = conn.Delete(znode, version)
	default:
		_, err = conn.Multi(&zk.SetDataRequest{Path: znode, Version: AnyVersion}, &zk.DeleteRequest{Path: znode, Version: 0})
	}
	return err
}
