package testbed

import (
	"errors"

	"github.com/go-zookeeper/zk"
)

// DeleteAll deletes a znode and all below it, one at a time and children first,
// as zkCli's deleteall does. What a client creates meanwhile stays, with its parents.
func DeleteAll(conn *zk.Conn, path string) error {
	paths := []string{path}
	for i := 0; i < len(paths); i++ {
		children, _, err := conn.Children(paths[i])
		if err != nil && (i == 0 || !errors.Is(err, zk.ErrNoNode)) {
			return err
		}
		for _, child := range children {
			paths = append(paths, paths[i]+"/"+child)
		}
	}
	for i := len(paths) - 1; i >= 0; i-- {
		if err := conn.Delete(paths[i], -1); err != nil && !errors.Is(err, zk.ErrNoNode) && !errors.Is(err, zk.ErrNotEmpty) {
			return err
		}
	}
	return nil
}
