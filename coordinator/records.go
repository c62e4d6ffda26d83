package coordinator

import (
	"cmp"
	"context"
	"errors"
	"math"
	"path"
	"strings"
	"sync"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/zkclient"
	"github.com/sfnode/sfnode/internal/zkpath"
	"github.com/sfnode/sfnode/lease"
)

// listReaders is how many reads List keeps in flight.
const listReaders = 16

// Get reads key's znode.
func (s *Store) Get(ctx context.Context, key string) (lease.Entry, error) {
	return zkclient.Call(ctx, s.client, func(conn *zk.Conn) (lease.Entry, error) {
		value, stat, err := conn.Get(s.Locate(key))
		if errors.Is(err, zk.ErrNoNode) {
			return lease.Entry{}, nil
		}
		if err != nil {
			return lease.Entry{}, err
		}
		if !strings.Contains(key, "/") {
			s.noteACL(conn, key, stat)
		}
		return lease.Entry{Value: value, Version: versionOf(conn, stat.Version)}, nil
	})
}

// Swap creates key's znode, or sets it at version.
func (s *Store) Swap(ctx context.Context, key string, version lease.Version, value []byte) error {
	znode := s.Locate(key)
	return s.client.Do(ctx, func(conn *zk.Conn) error {
		var err error
		var tried *int32
		switch {
		case version != 0:
			tried = new(dataVersion(conn, version))
			err = s.client.SetAt(conn, znode, value, *tried)
		case !strings.Contains(key, "/"):
			err = s.createCluster(conn, znode, value)
		default:
			err = s.inDirectory(conn, path.Dir(znode), func() error { return s.client.Create(conn, znode, value) })
		}
		if errors.Is(err, zk.ErrBadVersion) || errors.Is(err, zk.ErrNodeExists) || version != 0 && errors.Is(err, zk.ErrNoNode) {
			return cmp.Or(zkclient.Contradicts(conn, znode, tried), lease.ErrConflict)
		}
		return asConflict(err)
	})
}

// versionOf names the session too, because the server of another session may have had other data at the same version.
func versionOf(conn *zk.Conn, dataVersion int32) lease.Version {
	const sessionTags = 1<<30 - 35 // a prime, so that every bit of the ID counts
	return lease.Version(uint64(conn.SessionID())%sessionTags<<33 + uint64(uint32(dataVersion)) + 1)
}

// dataVersion turns the version of another session into one that conflicts.
func dataVersion(conn *zk.Conn, version lease.Version) int32 {
	if read := int32(version - 1); versionOf(conn, read) == version {
		return read
	}
	return math.MaxInt32
}

// Delete removes key's znode at version.
func (s *Store) Delete(ctx context.Context, key string, version lease.Version) error {
	if version == 0 {
		return lease.ErrConflict
	}
	return s.client.Do(ctx, func(conn *zk.Conn) error {
		return asConflict(s.client.DeleteAt(conn, s.Locate(key), dataVersion(conn, version)))
	})
}

// List reads the children of directory.
func (s *Store) List(ctx context.Context, directory string) (map[string]lease.Entry, error) {
	names, err := zkclient.Call(ctx, s.client, func(conn *zk.Conn) ([]string, error) {
		return children(conn, s.Locate(directory))
	})
	if err != nil {
		return nil, err
	}
	entries := make([]lease.Entry, len(names))
	var failures [listReaders]error
	var readers sync.WaitGroup
	for reader := range min(listReaders, len(names)) {
		readers.Go(func() {
			for i := reader; i < len(names) && failures[reader] == nil; i += listReaders {
				entries[i], failures[reader] = s.Get(ctx, directory+"/"+names[i])
			}
		})
	}
	readers.Wait()
	for _, err := range failures {
		if err != nil {
			return nil, err
		}
	}
	listed := make(map[string]lease.Entry, len(names))
	for i, name := range names {
		if entries[i].Version != 0 {
			listed[name] = entries[i]
		}
	}
	return listed, nil
}

func (s *Store) createCluster(conn *zk.Conn, znode string, value []byte) error {
	create := func(acl []zk.ACL) error {
		requests := append(zkclient.Creation(znode, value, acl), zkclient.FirstSeal(znode, acl)...)
		for _, directory := range []string{zkpath.Members, zkpath.Workers, zkpath.Nodes} {
			requests = append(requests, &zk.CreateRequest{Path: znode + "/" + directory, Acl: acl})
		}
		_, err := conn.Multi(requests...)
		return err
	}
	if err := s.client.CreateWith(conn, znode, create); !errors.Is(err, zk.ErrNoNode) {
		return err
	}
	if err := s.client.EnsurePath(conn, path.Dir(znode)); err != nil {
		return err
	}
	return s.client.CreateWith(conn, znode, create)
}

func asConflict(err error) error {
	if errors.Is(err, zk.ErrBadVersion) || errors.Is(err, zk.ErrNodeExists) || errors.Is(err, zk.ErrNoNode) {
		return lease.ErrConflict
	}
	return err
}
