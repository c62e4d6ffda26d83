package cluster

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/sfnode/sfnode/internal/memstore"
	"github.com/sfnode/sfnode/lease"
)

func applicantAt(token string, nowMilli int64) Applicant {
	return Applicant{Member: lease.Member{Token: token, Name: token}, NowMilli: nowMilli, Wanted: lease.Record{From: nowMilli, Until: nowMilli + 30_000}}
}

func TestAFullClusterSaysWhenAWorkerIDFreesUp(t *testing.T) {
	c := newCluster(t, Expectation{Workers: &Range{10, 12}})
	var workers []int
	for i, token := range []string{"a", "b", "c"} {
		reservation, err := c.Acquire(t.Context(), applicantAt(token, someMilli+int64(i)*1000))
		must(t, err)
		workers = append(workers, reservation.Worker)
	}
	if 1<<workers[0]|1<<workers[1]|1<<workers[2] != 0b111<<10 {
		t.Errorf("got worker IDs %v, want 10, 11 and 12", workers)
	}
	_, err := c.Acquire(t.Context(), applicantAt("d", someMilli+29_999))
	if !errors.Is(err, ErrFull) || !strings.Contains(err.Error(), "2026-01-01T00:00:30.000Z") {
		t.Errorf("got %v, want ErrFull with the end of the first reservation", err)
	}
	if reservation, err := c.Acquire(t.Context(), applicantAt("d", someMilli+30_000)); err != nil || reservation.Worker != workers[0] {
		t.Errorf("got %v, %v; want worker %d", reservation, err, workers[0])
	}
}

func TestAFenceIsNeverShortened(t *testing.T) {
	c := newCluster(t, Expectation{})
	for _, length := range []time.Duration{time.Minute, time.Second} {
		if end, err := c.Fence(t.Context(), time.UnixMilli(someMilli), length, false); err != nil || end != someMilli+60_000 {
			t.Fatalf("Fence(%v) = %d, %v", length, end, err)
		}
	}
}

func TestOpenRefusesDamagedSettings(t *testing.T) {
	for value, want := range map[string]string{
		``:                                "unexpected end",
		`{}`:                              `no "format"`,
		`{"format":2,"layout":{"x":1}}`:   "upgrade sfnode",
		`{"format":1}`:                    "invalid layout",
		`{"format":1,"layout":"twitter"}`: "worker range",
		`{"format":1,"layout":"js53","workers":{"first":0,"last":128}}`: "within 0-127",
	} {
		store := memstore.New()
		must(t, store.Swap(t.Context(), "orders", 0, []byte(value)))
		if _, err := Open(t.Context(), store, "orders", Expectation{}); !errors.Is(err, lease.ErrRefused) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want ErrRefused with %q", value, err, want)
		}
	}
}
