package testbed

import (
	"encoding/binary"
	"fmt"
	"hash/adler32"
	"maps"
	"path"
	"slices"
)

// Znode is a persistent znode, open to all, that a server starts with.
type Znode struct {
	Path    string
	Data    []byte
	Counter int32 // the suffix of its next sequential child
	Version int32 // the version of its data
}

// snapshot encodes seed, and any parents that it leaves out, as ZooKeeper's
// file snapshot.0. No request can set a counter, and reaching the ceiling by
// creating children would take a day.
func snapshot(seed []Znode) ([]byte, error) {
	tree := map[string]Znode{"": {}, "/zookeeper": {}, "/zookeeper/quota": {}}
	if !ZKBefore("3.5") { // clients tell 3.4 by the lack of it
		tree["/zookeeper/config"] = Znode{}
	}
	for _, node := range seed {
		if !path.IsAbs(node.Path) || path.Clean(node.Path) != node.Path || node.Path == "/" {
			return nil, fmt.Errorf("cannot seed %q: want a path such as /a/b", node.Path)
		}
		tree[node.Path] = node
		for parent := path.Dir(node.Path); parent != "/"; parent = path.Dir(parent) {
			if _, ok := tree[parent]; !ok {
				tree[parent] = Znode{}
			}
		}
	}

	const formatVersion, noDatabaseID, openACL, endMark = 2, -1, -1, "/"
	out := juteWriter("ZKSN")
	out.int32(formatVersion)
	out.int64(noDatabaseID)
	out.int32(0) // sessions
	out.int32(0) // ACLs

	// A path sorts after its parent, which is the order that the server needs.
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		node := tree[name]
		out.text(name)
		out.text(string(node.Data))
		out.int64(openACL)
		for range 4 { // czxid, mzxid, ctime, mtime
			out.int64(0)
		}
		out.int32(node.Version)
		out.int32(node.Counter)
		out.int32(0) // version of the ACL
		out.int64(0) // ephemeral owner
		out.int64(0) // pzxid
	}
	out.text(endMark)
	out.int64(int64(adler32.Checksum(out)))
	out.text(endMark)
	return out, nil
}

// juteWriter builds a record in Jute, ZooKeeper's encoding.
type juteWriter []byte

func (w *juteWriter) int32(v int32) { *w = binary.BigEndian.AppendUint32(*w, uint32(v)) }

func (w *juteWriter) int64(v int64) { *w = binary.BigEndian.AppendUint64(*w, uint64(v)) }

func (w *juteWriter) text(s string) {
	w.int32(int32(len(s)))
	*w = append(*w, s...)
}
