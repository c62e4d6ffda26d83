package coordinator

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/zkclient"
	"github.com/sfnode/sfnode/internal/zkpath"
	"github.com/sfnode/sfnode/lease"
)

// A request of Skip must fit the client's send buffer of 32 KiB.
const (
	maxSkipBytes      = 30 << 10
	skipOverheadBytes = 100
)

// Enroll creates the ephemeral-sequential member <token>-0000000007. The token
// in the name lets Leave find a member whose create lost its reply.
func (s *Store) Enroll(ctx context.Context, cluster string, member lease.Member) (int64, error) {
	return zkclient.Call(ctx, s.client, func(conn *zk.Conn) (int64, error) {
		suffix, err := s.createMember(conn, cluster, member, "", zk.FlagEphemeralSequential)
		number, unique := zkclient.ParseSequence(suffix)
		if !unique {
			number = -1
		}
		return number, err
	})
}

// Skip moves the members' sequence on by count, so that the first nodes of two
// clusters, or of one before and after a restore, do not get the same worker IDs.
func (s *Store) Skip(ctx context.Context, cluster string, member lease.Member, count int) error {
	// Only creating a child moves the sequence.
	child := s.membersPath(cluster) + "/" + member.Token + "-"
	pair := []any{
		&zk.CreateRequest{Path: child, Acl: s.client.OwnACL()},
		&zk.DeleteRequest{Path: child, Version: zkclient.AnyVersion},
	}
	for perRequest := max(1, maxSkipBytes/(2*len(child)+skipOverheadBytes)); count > 0; count -= perRequest {
		pairs := slices.Repeat(pair, min(count, perRequest))
		err := s.client.Do(ctx, func(conn *zk.Conn) error {
			return s.inDirectory(conn, s.membersPath(cluster), func() error {
				_, err := conn.Multi(pairs...)
				return err
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Hold keeps a member of the present session, and otherwise creates <token>-w<worker>.
func (s *Store) Hold(ctx context.Context, cluster string, member lease.Member, worker int) error {
	return s.client.Do(ctx, func(conn *zk.Conn) error {
		s.mu.Lock()
		seat, known := s.seatPaths[member.Token]
		s.mu.Unlock()
		if known {
			exists, stat, err := conn.Exists(seat)
			if err != nil || exists && stat.EphemeralOwner == conn.SessionID() {
				return err
			}
		}
		if err := s.deleteMembers(conn, cluster, member.Token); err != nil {
			return err
		}
		_, err := s.createMember(conn, cluster, member, "w"+strconv.Itoa(worker), zk.FlagEphemeral)
		return err
	})
}

// Leave deletes token's members, those of earlier sessions too.
func (s *Store) Leave(ctx context.Context, cluster, token string) error {
	return s.client.Do(ctx, func(conn *zk.Conn) error { return s.deleteMembers(conn, cluster, token) })
}

// Seats lists the members. It passes over children that name no worker ID.
func (s *Store) Seats(ctx context.Context, cluster string) ([]lease.Seat, error) {
	names, err := zkclient.Call(ctx, s.client, func(conn *zk.Conn) ([]string, error) {
		return children(conn, s.membersPath(cluster))
	})
	seats := make([]lease.Seat, 0, len(names))
	for _, name := range names {
		token, suffix, _ := strings.Cut(name, "-")
		digits, pinned := strings.CutPrefix(suffix, "w")
		if number, valid := zkclient.ParseSequence(digits); valid {
			seats = append(seats, lease.Seat{Token: token, Number: number, Numbered: !pinned})
		}
	}
	return seats, err
}

func (s *Store) membersPath(cluster string) string { return s.Locate(cluster + "/" + zkpath.Members) }

// createMember returns what follows "<token>-" in the new member's name.
func (s *Store) createMember(conn *zk.Conn, cluster string, member lease.Member, suffix string, flags int32) (string, error) {
	data, err := json.Marshal(member)
	if err != nil {
		return "", err
	}
	prefix := s.membersPath(cluster) + "/" + member.Token + "-"
	var created string
	err = s.inDirectory(conn, s.membersPath(cluster), func() (err error) {
		// Its own ACL tells `sfnode cluster acl` who the node is. The right to delete it lies with the parent.
		created, err = conn.Create(prefix+suffix, data, flags, s.client.OwnACL())
		return err
	})
	if err != nil {
		return "", err
	}
	s.client.WarnIfOpen(conn, s.Locate(cluster))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seatPaths[member.Token] = created
	return strings.TrimPrefix(created, prefix), nil
}

func (s *Store) deleteMembers(conn *zk.Conn, cluster, token string) error {
	s.mu.Lock()
	delete(s.seatPaths, token)
	s.mu.Unlock()
	names, err := children(conn, s.membersPath(cluster))
	if err != nil {
		return err
	}
	for _, name := range names {
		if !strings.HasPrefix(name, token+"-") {
			continue
		}
		if err := conn.Delete(s.membersPath(cluster)+"/"+name, zkclient.AnyVersion); err != nil && !errors.Is(err, zk.ErrNoNode) {
			return err
		}
	}
	return nil
}
