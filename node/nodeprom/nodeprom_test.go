package nodeprom_test

import (
	"errors"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/internal/memstore"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/node/nodeprom"
	"github.com/sfnode/sfnode/snowflake"
)

type fixedStatus node.Status

func (s fixedStatus) Status() node.Status { return node.Status(s) }

// gather returns each value by its name and labels, but for the random label and the long one.
func gather(t *testing.T, collectors ...prometheus.Collector) map[string]float64 {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(collectors...)
	families, err := registry.Gather()
	require.NoError(t, err)
	values := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			series := family.GetName()
			for _, label := range metric.GetLabel() {
				if name := label.GetName(); name != "process" && name != "layout" {
					series += " " + name + "=" + label.GetValue()
				}
			}
			values[series] = metric.GetGauge().GetValue() + metric.GetCounter().GetValue()
		}
	}
	return values
}

func join(t *testing.T) *node.Node {
	t.Helper()
	n, err := node.New(t.Context(), memstore.New(), node.WithWorkers(7, 7))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, n.Close()) })
	return n
}

func TestEachStateOfANodeHasItsValues(t *testing.T) {
	down, layout := errors.New("down"), snowflake.Twitter()
	now := layout.End().Add(-time.Hour)
	outage := fixedStatus{
		Layout: layout, WorkerID: 7, Time: now, ReservedUntil: now.Add(time.Minute),
		ClockOffset: -1500 * time.Millisecond, StoreErr: down, StoreLosses: 2,
	}
	want := map[string]float64{
		"sfnode_ready": 1, "sfnode_store_up": 0, "sfnode_store_losses_total": 2, "sfnode_worker_id": 7, "sfnode_worker_info worker=7": 1,
		"sfnode_reservation_left_seconds": 60, "sfnode_clock_offset_seconds": -1.5, "sfnode_layout_left_seconds": 3600,
	}
	require.Equal(t, want, gather(t, nodeprom.NewCollector(outage)))

	lapsed := outage
	lapsed.ReservedUntil, lapsed.Err = now.Add(-time.Second), node.ErrUnavailable
	want["sfnode_ready"], want["sfnode_reservation_left_seconds"] = 0, 0
	delete(want, "sfnode_worker_info worker=7")
	require.Equal(t, want, gather(t, nodeprom.NewCollector(lapsed)))

	require.Equal(t, map[string]float64{"sfnode_ready": 0, "sfnode_store_up": 1, "sfnode_store_losses_total": 0},
		gather(t, nodeprom.NewCollector(fixedStatus{Err: node.ErrFenced})))
}

func TestIDsAndFailuresAreCountedAndAClosedNodeClaimsNoWorkerID(t *testing.T) {
	t.Parallel()
	n := join(t)
	health, counted, batch := nodeprom.NewCollector(n), nodeprom.Count(n), make([]snowflake.ID, 10)
	first, err := counted.Next()
	require.NoError(t, err)
	require.NoError(t, counted.Fill(batch))
	require.Greater(t, batch[0], first)
	require.Contains(t, gather(t, health), "sfnode_worker_info worker=7")

	require.NoError(t, n.Close())
	_, err = counted.Next()
	require.ErrorIs(t, err, node.ErrClosed)
	require.ErrorIs(t, counted.Fill(batch), node.ErrClosed)
	require.Equal(t, map[string]float64{
		"sfnode_ids_issued_total client=embedded mode=snowflake": 11,
		"sfnode_errors_total cause=shutting_down mode=snowflake": 2,
		"sfnode_errors_total cause=unavailable mode=snowflake":   0,
	}, gather(t, counted))
	require.NotContains(t, gather(t, health), "sfnode_worker_info worker=7")
}

func TestCountingAllocatesNothing(t *testing.T) {
	counted := nodeprom.Count(join(t))
	require.Zero(t, testing.AllocsPerRun(1000, func() {
		if _, err := counted.Next(); err != nil {
			t.Fatal(err)
		}
	}))
}

func TestTwoNodesInOneRegistryNeedALabel(t *testing.T) {
	registry, collector := prometheus.NewPedanticRegistry(), func() prometheus.Collector { return nodeprom.NewCollector(fixedStatus{}) }
	for _, cluster := range []string{"orders", "users"} {
		require.NoError(t, prometheus.WrapRegistererWith(prometheus.Labels{"id_cluster": cluster}, registry).Register(collector()))
	}
	families, err := registry.Gather()
	require.NoError(t, err)
	require.Len(t, families[0].GetMetric(), 2)

	unlabelled := prometheus.NewRegistry()
	require.NoError(t, unlabelled.Register(collector()))
	require.ErrorAs(t, unlabelled.Register(collector()), &prometheus.AlreadyRegisteredError{})
}
