package sequences

import (
	"errors"
	"testing"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/sequencezk"
)

// deleteAll does as zkCli's deleteall.
func deleteAll(t *testing.T, conn *zk.Conn, path string) {
	t.Helper()
	fixture.Eventually(t, func() error {
		deleteChildren(t, conn, path)
		return conn.Delete(path, -1)
	})
}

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

	deleteAll(t, conn, path)
	wantNoIDs(t.Context(), t, early, sequencezk.ErrNotFound)
	fixture.Must(t, sequencezk.Create([]string{addr}, path))
	wantFill(t, open(t, addr, path), 1, 100)

	for _, sequence := range []*sequencezk.Sequence{unused, used, early} {
		wantNoIDs(t.Context(), t, sequence, sequencezk.ErrRewound)
	}
	awaitChildren(t, conn, path)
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

	deleteAll(t, fixture.Conn(t, addr), path)
	_, err := client.Open(t.Context(), path)
	wantError(t, err, sequencezk.ErrNotFound)
	fixture.Must(t, client.Create(t.Context(), path))
	_, err = client.Open(t.Context(), path)
	wantError(t, err, sequencezk.ErrRewound)
}

// Wiping a seeded server is a restore from backup: the znode is the same, and only its counter tells.
func TestRestoreFromBackupIsRefusedForGood(t *testing.T) {
	t.Parallel()
	server := fixture.ZooKeeper(t, testbed.ZKConfig{Seed: []testbed.Znode{
		{Path: "/by-one", Counter: 50}, {Path: "/reopened", Counter: 50}, {Path: "/only-opened", Counter: 50}, {Path: "/intact", Counter: 50},
	}})
	client := connect(t, server.Addr())
	byOne, closed, intact := openOn(t, client, "/by-one"), openOn(t, client, "/reopened"), openOn(t, client, "/intact")
	wantNext(t, byOne, 50)
	wantFill(t, closed, 50, 10)
	closed.Close()
	wantFill(t, open(t, server.Addr(), "/only-opened"), 50, 10)
	onlyOpened := openOn(t, client, "/only-opened")

	fixture.Must(t, server.Wipe(t.Context()))
	wantNext(t, intact, 50)
	for _, sequence := range []*sequencezk.Sequence{byOne, openOn(t, client, "/reopened"), onlyOpened} {
		wantNoIDs(t.Context(), t, sequence, sequencezk.ErrRewound)
	}

	fixture.Must(t, open(t, server.Addr(), "/by-one").Fill(t.Context(), make([]int64, 100)))
	wantNoIDs(t.Context(), t, byOne, sequencezk.ErrRewound)
	_, err := client.Open(t.Context(), "/by-one")
	wantError(t, err, sequencezk.ErrRewound)
}
