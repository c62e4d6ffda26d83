package coordinator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/leaftree"
	"github.com/sfnode/sfnode/internal/zkclient"
	"github.com/sfnode/sfnode/internal/zkpath"
)

// The search for neighbours is a guest in an ensemble that may be large.
const (
	maxChrootDepth    = 3
	maxSearchRequests = 1000
)

// crowded are the znodes of sfnode and Leaf that have many children, and no chroot among them.
var crowded = []string{zkpath.Members, zkpath.Workers, zkpath.Nodes, zkpath.Segments, zkpath.Sequences, "forever"}

// Neighbours visits every cluster and every tree of Meituan Leaf in the ensemble,
// with the worker IDs that it uses or is still giving up. It looks in this Store's chroot and in all
// chroots up to three levels deep, and gives up after 1,000 requests.
func (s *Store) Neighbours(ctx context.Context, visit func(location string, firstWorker, lastWorker int)) error {
	walk := search{ctx: ctx, client: s.client, visit: visit}
	own := path.Dir(s.client.Path(zkpath.Root))
	queue := slices.Compact([]string{own, "/"})
	for ; len(queue) > 0 && walk.err == nil; queue = queue[1:] {
		names, _ := walk.list(queue[0])
		for _, name := range names {
			child := path.Join(queue[0], name)
			switch "/" + name {
			case zkpath.Root:
				walk.clusters(child)
			case leaftree.Root:
				walk.leafTrees(child)
			}
			// A chroot may be called sfnode too, so that is searched like any other znode.
			if child != own && strings.Count(child, "/") <= maxChrootDepth && !slices.Contains(crowded, name) {
				queue = append(queue, child)
			}
		}
	}
	return walk.err
}

// LeafTrees is the part of [Store.Neighbours] that is cheap enough for every join.
// It visits the trees of Meituan Leaf in this Store's chroot and outside any chroot.
func (s *Store) LeafTrees(ctx context.Context, visit func(location string, firstWorker, lastWorker int)) error {
	walk := search{ctx: ctx, client: s.client, visit: visit}
	for _, directory := range slices.Compact([]string{s.client.Path(leaftree.Root), leaftree.Root}) {
		walk.leafTrees(directory)
	}
	return walk.err
}

// search keeps its first error, after which it makes no more requests.
type search struct {
	ctx      context.Context
	client   *zkclient.Client
	visit    func(location string, firstWorker, lastWorker int)
	requests int
	err      error
}

func (s *search) clusters(directory string) {
	names, _ := s.list(directory)
	for _, name := range names {
		znode := path.Join(directory, name)
		data := ask(s, func(conn *zk.Conn) ([]byte, error) {
			data, _, err := conn.Get(znode)
			return data, err
		})
		type span struct{ First, Last int }
		var record struct {
			Workers        *span
			LeavingWorkers []span
		}
		if json.Unmarshal(data, &record) == nil && record.Workers != nil {
			for _, used := range append(record.LeavingWorkers, *record.Workers) {
				s.visit(znode, used.First, used.Last)
			}
		}
	}
}

func (s *search) leafTrees(directory string) {
	for _, tree := range leaftree.Find(s.list, directory) {
		s.visit(tree.Path, 0, tree.Last())
	}
}

func (s *search) list(znode string) ([]string, *zk.Stat) {
	type listing struct {
		names []string
		stat  *zk.Stat
	}
	found := ask(s, func(conn *zk.Conn) (listing, error) {
		names, stat, err := conn.Children(znode)
		if err != nil {
			return listing{}, err
		}
		slices.Sort(names)
		return listing{names, stat}, nil
	})
	return found.names, found.stat
}

// ask passes over a znode that has gone, or that it may not read.
func ask[Answer any](s *search, request func(*zk.Conn) (Answer, error)) (answer Answer) {
	if s.requests++; s.err == nil && s.requests > maxSearchRequests {
		s.err = fmt.Errorf("stopped after %d znodes", maxSearchRequests)
	}
	if s.err == nil {
		answer, s.err = zkclient.Call(s.ctx, s.client, func(conn *zk.Conn) (Answer, error) {
			answer, err := request(conn)
			if errors.Is(err, zk.ErrNoNode) || errors.Is(err, zk.ErrNoAuth) {
				err = nil
			}
			return answer, err
		})
	}
	return answer
}
