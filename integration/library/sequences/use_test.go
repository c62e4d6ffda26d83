package sequences

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/sequencezk"
)

func TestNewSequenceCountsFromOneWithoutGaps(t *testing.T) {
	t.Parallel()
	addr, path := created(t)
	first, second := open(t, addr, path), open(t, addr, path)
	wantNext(t, first, 1)
	wantNext(t, second, 2)
	wantFill(t, first, 3, 2)
	wantFill(t, second, 5, 3)
	wantFill(t, first, 8, 0)
	wantFill(t, first, 8, 2500)
	wantNext(t, second, 2508)
	got := second.Remaining()
	assert.Equal(t, sequencezk.MaxID-2508, got)
	awaitChildren(t, fixture.Conn(t, addr), path)
}

func TestOpenNeverCreatesAndCreateNeverResets(t *testing.T) {
	t.Parallel()
	addrs, path := []string{shared(t).Addr()}, freshPath()+"/deep/down"
	for range 2 {
		_, err := sequencezk.Open(addrs, path)
		require.ErrorIs(t, err, sequencezk.ErrNotFound)
	}
	fixture.Must(t, sequencezk.Create(addrs, path))
	wantNext(t, open(t, addrs[0], path), 1)
	require.ErrorIs(t, sequencezk.Create(addrs, path), sequencezk.ErrExists)
	wantNext(t, open(t, addrs[0], path), 2)
}

func TestUnusedParentSkipsSuffixZero(t *testing.T) {
	t.Parallel()
	addr := shared(t).Addr()
	conn := fixture.Conn(t, addr)
	wantNext(t, open(t, addr, createZnode(t, conn, freshPath(), zk.FlagPersistent)), 1)

	sequence := open(t, addr, createZnode(t, conn, freshPath(), zk.FlagPersistent))
	got := sequence.Remaining()
	assert.Equal(t, sequencezk.MaxID, got)
	wantFill(t, sequence, 1, 1000)
	wantNext(t, sequence, 1001)
}

func TestAnotherProgramsCounterCarriesOnUntouched(t *testing.T) {
	t.Parallel()
	addr, path := shared(t).Addr(), freshPath()
	conn := fixture.Conn(t, addr)
	_, err := conn.Create(path, []byte("theirs"), zk.FlagPersistent, zk.WorldACL(zk.PermAll))
	fixture.Must(t, err)
	createZnode(t, conn, path+"/id-", zk.FlagSequence)
	createZnode(t, conn, path+"/config", zk.FlagPersistent)
	createZnode(t, conn, path+"/sfnode-lookalike-", zk.FlagEphemeralSequential)

	sequence := open(t, addr, path)
	wantFill(t, sequence, 3, 10)
	createZnode(t, conn, path+"/id-", zk.FlagSequence)
	wantNext(t, sequence, 14)
	sequence.Close()

	awaitChildren(t, conn, path, "config", "id-0000000000", "id-0000000013", "sfnode-lookalike-0000000002")
	data, stat, err := conn.Get(path)
	require.NoError(t, err)
	require.Equal(t, "theirs", string(data))
	require.Zero(t, stat.Version)
}

func TestForeignCreatorsAndBatchesShareOutEveryNumberOnce(t *testing.T) {
	t.Parallel()
	addr, path := created(t)
	const rounds, batch = 40, 7
	drawn := make([][]int64, 6)
	var drawers sync.WaitGroup
	for i := 0; i < len(drawn); i += 2 {
		conn, sequence := fixture.Conn(t, addr), open(t, addr, path)
		drawers.Go(func() {
			for range rounds {
				name, err := conn.Create(path+"/id-", nil, zk.FlagSequence, zk.WorldACL(zk.PermAll))
				assert.NoError(t, err)
				id, _ := strconv.ParseInt(strings.TrimPrefix(name, path+"/id-"), 10, 64)
				drawn[i] = append(drawn[i], id)
			}
		})
		drawers.Go(func() {
			for range rounds {
				ids := make([]int64, batch)
				err := sequence.Fill(t.Context(), ids)
				assert.NoError(t, err)
				drawn[i+1] = append(drawn[i+1], ids...)
			}
		})
	}
	drawers.Wait()
	wantOneToN(t, slices.Concat(drawn...))
}

// Not parallel, so that nearly every transaction on the server is this test's.
func TestConcurrentCallersShareMultis(t *testing.T) {
	addr, path := created(t)
	conn, client := fixture.Conn(t, addr), connect(t, addr)
	const callers, calls = 64, 20
	ids := make([]int64, callers*calls)
	var drawers sync.WaitGroup
	for own := range slices.Chunk(ids, calls) {
		sequence := openOn(t, client, path)
		drawers.Go(func() {
			for i := range own {
				var err error
				own[i], err = sequence.Next(t.Context())
				assert.NoError(t, err)
			}
		})
	}
	drawers.Wait()
	wantOneToN(t, ids)
	_, stat, err := conn.Exists(path)
	fixture.Must(t, err)
	writes := stat.Pzxid - stat.Czxid
	assert.LessOrEqual(t, writes, int64(len(ids)/5))
}

func TestBatchOnTheLongestPathFitsTheRequestLimit(t *testing.T) {
	t.Parallel()
	addr, path := shared(t).Addr(), freshPath()
	path += strings.Repeat("x", 1024-len(path))
	fixture.Must(t, sequencezk.Create([]string{addr}, path))
	// In one multi these would take over 2 MB.
	wantFill(t, open(t, addr, path), 1, 1000)
	require.ErrorIs(t, sequencezk.Create([]string{addr}, path+"x"), sequencezk.ErrRefused)
}

func wantOneToN(t *testing.T, ids []int64) {
	t.Helper()
	for i, id := range slices.Sorted(slices.Values(ids)) {
		require.Equal(t, int64(i+1), id)
	}
}
