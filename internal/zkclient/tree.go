package zkclient

import (
	"errors"
	"math"
	"path"
	"strconv"

	"github.com/go-zookeeper/zk"
)

// Path puts the chroot in front of an absolute path.
func (c *Client) Path(absolute string) string { return c.chroot + absolute }

// EnsurePath creates the missing znodes of fullPath, empty. It writes to
// no ancestor that exists, but the nearest.
func (c *Client) EnsurePath(conn *zk.Conn, fullPath string) error {
	if fullPath == "/" {
		return nil
	}
	if exists, _, err := conn.Exists(fullPath); err != nil || exists {
		return err
	}
	if err := c.EnsurePath(conn, path.Dir(fullPath)); err != nil {
		return err
	}
	err := c.create(conn, fullPath, nil)
	if errors.Is(err, zk.ErrNodeExists) {
		return nil
	}
	return err
}

// ParseSequence reads the suffix of a sequential znode. It reports false at the
// counter's ceiling, where ZooKeeper repeats 2147483647 and negative numbers.
func ParseSequence(suffix string) (number int64, unique bool) {
	number, err := strconv.ParseInt(suffix, 10, 32)
	return number, err == nil && number >= 0 && number < math.MaxInt32
}
