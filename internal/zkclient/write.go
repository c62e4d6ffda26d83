package zkclient

import "github.com/go-zookeeper/zk"

// AnyVersion makes a write unconditional.
const AnyVersion = -1

// SetAt writes data if znode is still at version. Once in 2^32 writes a version
// wraps to AnyVersion. The condition is then put on the version that the write leads to.
func SetAt(conn *zk.Conn, znode string, data []byte, version int32) (err error) {
	if version != AnyVersion {
		_, err = conn.Set(znode, data, version)
		return err
	}
	_, err = conn.Multi(&zk.SetDataRequest{Path: znode, Data: data, Version: AnyVersion}, &zk.CheckVersionRequest{Path: znode, Version: 0})
	return err
}

// DeleteAt deletes znode if it is still at version, with the care of [SetAt].
func DeleteAt(conn *zk.Conn, znode string, version int32) error {
	if version != AnyVersion {
		return conn.Delete(znode, version)
	}
	_, err := conn.Multi(&zk.SetDataRequest{Path: znode, Version: AnyVersion}, &zk.DeleteRequest{Path: znode, Version: 0})
	return err
}
