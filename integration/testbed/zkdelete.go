package testbed

import (
	"errors"
	"slices"

	"github.com/go-zookeeper/zk"
)

// DeleteAll deletes a znode and all below it, one at a time and children first,
// as zkCli's deleteall does. What a client creates meanwhile stays, with its parents.
func DeleteAll(conn *zk.Conn, path string) error {
	paths, err := descendants(conn, path)
	for _, path := range slices.Backward(paths) {
		if err := conn.Delete(path, -1); err != nil && !errors.Is(err, zk.ErrNoNode) && !errors.Is(err, zk.ErrNotEmpty) {
			return err
		}
	}
	return err
}

// DeleteAtOnce deletes a znode and all below it in one transaction, since a running node would
// mend the tree between two. It fails if the tree changes meanwhile.
func DeleteAtOnce(conn *zk.Conn, path string) error {
	paths, err := descendants(conn, path)
	if err != nil {
		return err
	}
	var deletes []any
	for _, path := range slices.Backward(paths) {
		deletes = append(deletes, &zk.DeleteRequest{Path: path, Version: -1})
	}
	_, err = conn.Multi(deletes...)
	return err
}

// descendants lists a znode and all below it, parents first.
func descendants(conn *zk.Conn, path string) ([]string, error) {
	paths := []string{path}
	for i := 0; i < len(paths); i++ {
		children, _, err := conn.Children(paths[i])
		if err != nil && (i == 0 || !errors.Is(err, zk.ErrNoNode)) {
			return nil, err
		}
		for _, child := range children {
			paths = append(paths, paths[i]+"/"+child)
		}
	}
	return paths, nil
}
