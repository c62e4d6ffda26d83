// Package neighbours searches a ZooKeeper ensemble for all who hand out worker IDs:
// clusters of sfnode, and the trees of Meituan Leaf and of CosId.
package neighbours

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/zkclient"
	"github.com/sfnode/sfnode/internal/zkpath"
)

// The search is a guest in an ensemble that may be large.
const (
	maxChrootDepth = 3
	maxRequests    = 1000
)

const cosIDRoot = "/cosid"

// crowded are the znodes that have many children, and no chroot among them.
var crowded = []string{zkpath.Members, zkpath.Workers, zkpath.Nodes, zkpath.Segments, zkpath.Sequences, registry, "__itc_idx", "__revert"}

// Visit is told of each range of worker IDs that is in use at location.
type Visit = func(location string, firstWorker, lastWorker int)

// All looks in the client's chroot, and then in all chroots up to three levels deep. It gives up after 1,000 requests.
func All(ctx context.Context, client *zkclient.Client, visit Visit) error {
	s := search{ctx: ctx, client: client, limit: maxRequests}
	own := path.Dir(client.Path(zkpath.Root))
	for queue := slices.Compact([]string{own, "/"}); len(queue) > 0 && s.err == nil; queue = queue[1:] {
		names, _ := s.list(queue[0])
		for _, name := range names {
			child := path.Join(queue[0], name)
			switch "/" + name {
			case zkpath.Root:
				s.clusters(child, visit)
			case cosIDRoot:
				s.cosIDNamespaces(child, visit)
			case LeafRoot:
				for _, tree := range findLeaf(s.list, child) {
					visit(tree.Path, 0, tree.Last())
				}
			}
			// A chroot may be called sfnode too, so that is searched like any other znode.
			if child != own && strings.Count(child, "/") <= maxChrootDepth && !slices.Contains(crowded, name) {
				queue = append(queue, child)
			}
		}
	}
	return s.err
}

// Leaf returns the trees of Leaf in the client's chroot and, unless a leaf.name is known, those
// outside any chroot. Of the trees that it may not read, only the named one is an error.
func Leaf(ctx context.Context, client *zkclient.Client, leafName string) ([]LeafTree, error) {
	s, root := search{ctx: ctx, client: client, limit: math.MaxInt}, client.Path(LeafRoot)
	var trees []LeafTree
	if leafName != "" {
		s.needed = LeafPath(client, leafName)
		trees = findLeaf(s.list, root, leafName)
	} else if trees = findLeaf(s.list, root); root != LeafRoot {
		trees = append(trees, findLeaf(s.list, LeafRoot)...)
	}
	return trees, s.err
}

// InRecord visits the worker IDs that a cluster's record claims. It reads any
// format, and passes over what is no such record.
func InRecord(location string, data []byte, visit Visit) {
	type span struct{ First, Last int }
	var record struct {
		Workers                       *span
		LeavingWorkers, AddingWorkers []span
	}
	if json.Unmarshal(data, &record) == nil && record.Workers != nil {
		for _, used := range slices.Concat([]span{*record.Workers}, record.LeavingWorkers, record.AddingWorkers) {
			visit(location, used.First, used.Last)
		}
	}
}

// search keeps its first error, after which it makes no more requests.
type search struct {
	ctx             context.Context
	client          *zkclient.Client
	requests, limit int
	// needed is the one znode that the search must be allowed to read.
	needed string
	err    error
}

func (s *search) clusters(directory string, visit Visit) {
	names, _ := s.list(directory)
	for _, name := range names {
		InRecord(directory+"/"+name, s.get(directory+"/"+name), visit)
	}
}

// cosIDNamespaces reads how many machine IDs each namespace has handed out, from 0.
func (s *search) cosIDNamespaces(directory string, visit Visit) {
	names, _ := s.list(directory)
	// CosId's counters lie beside the namespaces, as NAMESPACE.NAME, and may be many.
	slices.SortStableFunc(names, func(a, b string) int { return strings.Count(a, ".") - strings.Count(b, ".") })
	for _, name := range names {
		if count := s.get(directory + "/" + name + "/__counter"); len(count) == 4 && binary.BigEndian.Uint32(count) > 0 {
			visit(directory+"/"+name, 0, int(binary.BigEndian.Uint32(count)-1))
		}
	}
}

// answer is empty for a znode that has gone, or that the search may not read.
type answer struct {
	data  []byte
	names []string
	stat  *zk.Stat
}

func (s *search) get(znode string) []byte {
	return s.ask(znode, func(conn *zk.Conn) (found answer, err error) {
		found.data, found.stat, err = conn.Get(znode)
		return found, err
	}).data
}

func (s *search) list(znode string) ([]string, *zk.Stat) {
	found := s.ask(znode, func(conn *zk.Conn) (found answer, err error) {
		found.names, found.stat, err = conn.Children(znode)
		return found, err
	})
	return slices.Sorted(slices.Values(found.names)), found.stat
}

func (s *search) ask(znode string, request func(*zk.Conn) (answer, error)) answer {
	if s.requests++; s.err == nil && s.requests > s.limit {
		s.err = failure.Permanent(fmt.Sprintf("stopped after %d znodes", s.limit))
	}
	if s.err != nil {
		return answer{}
	}
	found, err := zkclient.Call(s.ctx, s.client, request)
	if err == nil {
		return found
	}
	if !errors.Is(err, zk.ErrNoNode) && (!errors.Is(err, zk.ErrNoAuth) || znode == s.needed) {
		s.err = err
	}
	return answer{}
}
