// Package zkpath says where sfnode keeps things in ZooKeeper. Its paths lack the
// chroot, which zkclient.Client.Path adds.
package zkpath

import (
	"strings"

	"github.com/sfnode/sfnode/internal/pathname"
)

// Root holds every cluster.
const Root = "/sfnode"

// The children of a cluster's znode.
const (
	Members   = "members"
	Workers   = "workers"
	Nodes     = "nodes"
	Segments  = "segments"
	Sequences = "sequences"
	// SequenceRecords holds the record and the graves of the sequences.
	SequenceRecords = "sequence-records"
	// Seal holds one child, whose name tells this history of the ensemble from all others.
	Seal = "@seal"
)

// OutsideRecords is SequenceRecords for all sequences that are not children of a cluster's Sequences.
const OutsideRecords = "/sfnode-sequence-records"

// WitnessSuffix turns the path of a cluster into that of its witness.
const WitnessSuffix = "@witness"

// SequenceMark is the one lasting child of a sequence.
const SequenceMark = "sfnode-mark"

// Key returns the znode of a lease.Store key, whose parts are escaped already.
func Key(key string) string { return Root + "/" + key }

// Cluster returns the znode of the cluster called name.
func Cluster(name string) string { return Key(pathname.Escape(name)) }

// In returns one of the children of the cluster called name.
func In(name, child string) string { return Cluster(name) + "/" + child }

// Split returns the child of Root in which znode lies, or "", and the path below that child.
func Split(znode string) (top, below string) {
	key, inRoot := strings.CutPrefix(znode, Root+"/")
	if !inRoot {
		return "", ""
	}
	top, below, _ = strings.Cut(key, "/")
	return Key(top), below
}
