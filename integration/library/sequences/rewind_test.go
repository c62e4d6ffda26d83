package sequences

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/sequencezk"
)

func deleteChildren(t *testing.T, conn *zk.Conn, path string) {
	t.Helper()
	names, _, err := conn.Children(path)
	fixture.Must(t, err)
	for _, name := range names {
		if err := conn.Delete(path+"/"+name, -1); !errors.Is(err, zk.ErrNoNode) {
			fixture.Must(t, err)
		}
	}
}

func TestRecreatedParentIsRefusedEvenOnceItHasCountedFurther(t *testing.T) {
	t.Parallel()
	addr, path := created(t)
	conn := fixture.Conn(t, addr)
	unused, used, early := open(t, addr, path), open(t, addr, path), open(t, addr, path)
	wantFill(t, used, 1, 3)

	acl := zk.WorldACL(zk.PermAll)
	ops := []any{&zk.DeleteRequest{Path: path, Version: -1}, &zk.CreateRequest{Path: path, Acl: acl}}
	for range 10 {
		ops = append(ops, &zk.CreateRequest{Path: path + "/id-", Acl: acl, Flags: zk.FlagSequence})
	}
	fixture.Eventually(t, func() error { _, err := conn.Multi(ops...); return err })

	for _, sequence := range []*sequencezk.Sequence{unused, used, early} {
		wantNoIDs(t.Context(), t, sequence, sequencezk.ErrRewound)
	}
	awaitMark(t, addr, path, 1)
	fixture.Must(t, connect(t, addr).Raise(t.Context(), path, 100))
	for _, sequence := range []*sequencezk.Sequence{unused, used, early} {
		awaitID(t, sequence, 100)
	}
}

func TestParentRecreatedUnderABusyClientIsRefused(t *testing.T) {
	t.Parallel()
	addr, path := created(t)
	conn, sequence := fixture.Conn(t, addr), open(t, addr, path)
	acl := zk.WorldACL(zk.PermAll)
	// One multi swaps the parent for one that is far ahead, while the client's child is still there.
	fixture.Eventually(t, func() error {
		_, err := sequence.Next(t.Context())
		fixture.Must(t, err)
		names, _, err := conn.Children(path)
		if err != nil || len(names) != 1 {
			return errors.Join(err, errors.New("missed the client's child"))
		}
		ops := []any{
			&zk.DeleteRequest{Path: path + "/" + names[0], Version: -1},
			&zk.DeleteRequest{Path: path, Version: -1}, &zk.CreateRequest{Path: path, Acl: acl},
		}
		for range sequencezk.MaxID - sequence.Remaining() + 10 {
			ops = append(ops, &zk.CreateRequest{Path: path + "/id-", Acl: acl, Flags: zk.FlagSequence})
		}
		_, err = conn.Multi(ops...)
		return err
	})
	wantNoIDs(t.Context(), t, sequence, sequencezk.ErrRewound)
}

func TestDeletingAClientsChildrenCostsNothing(t *testing.T) {
	t.Parallel()
	addr, path := created(t)
	conn, sequence := fixture.Conn(t, addr), open(t, addr, path)
	for round := range int64(10) {
		wantFill(t, sequence, 1+3*round, 3)
		deleteChildren(t, conn, path)
	}
}

func TestRecreationBetweenTwoOpensIsRefused(t *testing.T) {
	t.Parallel()
	addr, path := created(t)
	client := connect(t, addr)
	sequence := openOn(t, client, path)
	wantNext(t, sequence, 1)
	sequence.Close()

	fixture.Wipe(t, fixture.Conn(t, addr), path)
	_, err := client.Open(t.Context(), path)
	require.ErrorIs(t, err, sequencezk.ErrNotFound)
	require.ErrorIs(t, client.Create(t.Context(), path), sequencezk.ErrRewound)
	createZnode(t, fixture.Conn(t, addr), path, zk.FlagPersistent)
	_, err = client.Open(t.Context(), path)
	require.ErrorIs(t, err, sequencezk.ErrRewound)
}

// Wiping a seeded server is a restore from backup: the znode is the same, and only its counter tells.
func TestRestoreStopsEveryClientUntilARaise(t *testing.T) {
	t.Parallel()
	server := fixture.ZooKeeper(t, testbed.ZKConfig{Seed: []testbed.Znode{
		{Path: "/by-one", Counter: 50}, {Path: "/closed", Counter: 50}, {Path: "/only-opened", Counter: 50}, {Path: "/intact", Counter: 50},
	}})
	client := connect(t, server.Addr())
	byOne, closed, intact := openOn(t, client, "/by-one"), openOn(t, client, "/closed"), openOn(t, client, "/intact")
	// This one has seen nothing that could tell it of the rewind.
	proxy := fixture.Proxy(t, server.Addr())
	blind := open(t, proxy.Addr(), "/closed")
	proxy.Cut()
	wantNext(t, byOne, 50)
	wantFill(t, closed, 50, 10)
	closed.Close()
	other := open(t, server.Addr(), "/only-opened")
	wantFill(t, other, 50, 10)
	other.Close()
	onlyOpened := openOn(t, client, "/only-opened")

	fixture.Must(t, server.Wipe(t.Context()))
	wantNoIDs(t.Context(), t, byOne, sequencezk.ErrRewound)
	wantNoIDs(t.Context(), t, intact, sequencezk.ErrRewound)
	for path, reached := range map[string]int{"/by-one": 1, "/closed": 60, "/only-opened": 60} {
		awaitMark(t, server.Addr(), path, reached) // though nobody draws from the last two
	}
	fixture.Must(t, proxy.Heal())
	wantNoIDs(t.Context(), t, blind, sequencezk.ErrRewound)
	require.ErrorIs(t, onlyOpened.Err(), sequencezk.ErrRewound)

	operator := connect(t, server.Addr())
	require.ErrorIs(t, operator.Raise(t.Context(), "/closed", 59), sequencezk.ErrInvalid)
	require.NoError(t, operator.Raise(t.Context(), "/closed", 5000))
	require.NoError(t, operator.Raise(t.Context(), "/closed", 7))
	awaitID(t, blind, 5000)
	awaitID(t, openOn(t, client, "/closed"), 5000)
	wantNoIDs(t.Context(), t, byOne, sequencezk.ErrRewound)
}

// awaitMark waits until a client that has just started refuses the sequence, and knows that it had reached
// least. That client may itself be the first to leave a mark, with the lower value of an old journal.
func awaitMark(t *testing.T, addr, path string, least int) {
	t.Helper()
	fixture.Eventually(t, func() error {
		sequence, err := sequencezk.Open([]string{addr}, path)
		if errors.Is(err, sequencezk.ErrRewound) {
			var reached int
			_, after, _ := strings.Cut(err.Error(), "had reached ")
			if _, _ = fmt.Sscanf(after, "%d", &reached); reached >= least {
				return nil
			}
		}
		if err == nil {
			err = errors.Join(errors.New(path+" has no mark"), sequence.Close())
		}
		return err
	})
}

// awaitID waits until the sequence resumes, which must be at least or above.
func awaitID(t *testing.T, sequence *sequencezk.Sequence, least int64) {
	t.Helper()
	var id int64
	fixture.Eventually(t, func() (err error) {
		id, err = sequence.Next(t.Context())
		return err
	})
	require.GreaterOrEqual(t, id, least)
}

func TestSequenceThatVanishesInUseStartsAgainOnlyAboveItsIDs(t *testing.T) {
	t.Parallel()
	addr, path := created(t)
	conn, operator, sequence := fixture.Conn(t, addr), connect(t, addr), open(t, addr, path)
	wantFill(t, sequence, 1, 30)
	fixture.Wipe(t, conn, path)
	awaitMark(t, addr, path, 31)
	_, err := conn.Create(path+"/id-", nil, zk.FlagSequence, zk.WorldACL(zk.PermAll))
	require.ErrorIs(t, err, zk.ErrNoNode, "another program must fail, and not count from the start")
	require.ErrorIs(t, operator.Create(t.Context(), path), sequencezk.ErrRewound)
	require.ErrorIs(t, operator.Raise(t.Context(), path, 30), sequencezk.ErrInvalid)
	require.NoError(t, operator.Raise(t.Context(), path, 100))
	awaitID(t, sequence, 100)

	lost := freshPath() + "/orders"
	require.NoError(t, operator.Raise(t.Context(), lost, 2500))
	wantNext(t, open(t, addr, lost), 2500)
}
