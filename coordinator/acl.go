package coordinator

import (
	"context"
	"encoding/json"

	"github.com/go-zookeeper/zk"
)

// aclEntry is zk.ACL as a journal keeps it. A digest holds the hash of a password, and no password.
type aclEntry struct {
	Perms  int32  `json:"perms"`
	Scheme string `json:"scheme"`
	ID     string `json:"id"`
}

// seenACL is the ACL of one incarnation of a cluster's znode.
type seenACL struct {
	czxid    int64
	aversion int32
	entries  json.RawMessage
}

// ACL returns the cluster's ACL for [Store.RestoreACL], as of the last Get of its record, or nil.
func (s *Store) ACL(cluster string) json.RawMessage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.acls[cluster].entries
}

// noteACL costs a request only when the ACL may have changed.
func (s *Store) noteACL(conn *zk.Conn, cluster string, stat *zk.Stat) {
	s.mu.Lock()
	seen := s.acls[cluster]
	s.mu.Unlock()
	if !s.client.MayHaveIdentity() || seen.entries != nil && seen.czxid == stat.Czxid && seen.aversion == stat.Aversion {
		return
	}
	acl, stat, err := conn.GetACL(s.Locate(cluster))
	if err != nil {
		return // the next Get tries again
	}
	entries := make([]aclEntry, len(acl))
	for i, entry := range acl {
		entries[i] = aclEntry(entry)
	}
	encoded, _ := json.Marshal(entries) // strings and numbers always encode
	s.mu.Lock()
	defer s.mu.Unlock()
	s.acls[cluster] = seenACL{stat.Czxid, stat.Aversion, encoded}
}

// RestoreACL gives a cluster that was lost the ACL that [Store.ACL] returned before. ownKey is the caller's worker record.
func (s *Store) RestoreACL(ctx context.Context, cluster, ownKey string, encoded json.RawMessage) error {
	var acl []zk.ACL
	_ = json.Unmarshal(encoded, &acl) // a damaged journal stops nothing
	return s.client.Reprotect(ctx, s.Locate(cluster), s.Locate(ownKey), acl)
}
