package coordinator

import (
	"context"
	"errors"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/zkclient"
)

// Watch returns nil once key's znode is deleted or the session ends. A node
// rests in it, and so learns at once that ZooKeeper may have lost data.
func (s *Store) Watch(ctx context.Context, key string) error {
	s.mu.Lock()
	events := s.watches[key]
	delete(s.watches, key)
	s.mu.Unlock()
	if events == nil {
		var err error
		// A watch on the children fires when the znode goes, and not when it is written.
		events, err = zkclient.Call(ctx, s.client, func(conn *zk.Conn) (<-chan zk.Event, error) {
			_, _, events, err := conn.ChildrenW(s.Locate(key))
			return events, err
		})
		if errors.Is(err, zk.ErrNoNode) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	select {
	case <-events:
		return nil
	case <-ctx.Done():
		s.mu.Lock()
		defer s.mu.Unlock()
		s.watches[key] = events // still set, so the next call costs no request
		return ctx.Err()
	}
}
