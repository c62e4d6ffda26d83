package service_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service/servicetest"
	"github.com/sfnode/sfnode/internal/cause"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/sequencezk"
	"github.com/sfnode/sfnode/snowflake"
	"github.com/sfnode/sfnode/store/file"
)

func scrape(t *testing.T, issuer *service.Service) string {
	t.Helper()
	families, err := issuer.Metrics().Gather()
	require.NoError(t, err)
	var text strings.Builder
	for _, family := range families {
		_, err := expfmt.MetricFamilyToText(&text, family)
		require.NoError(t, err)
	}
	return text.String()
}

func TestTheAuditLogHoldsExactlyTheIDsIssued(t *testing.T) {
	t.Parallel()
	var audit bytes.Buffer
	rig := servicetest.New(t, &audit)
	const hostile = "billing\n{\"client\":\"forged\"}"
	request := service.Request{Mode: service.ModeSnowflake, Client: rig.Client(hostile), Remote: "127.0.0.1:9"}
	first, err := rig.One(t.Context(), request)
	require.NoError(t, err)
	batch, err := rig.Many(t.Context(), request, 20_000)
	require.NoError(t, err)
	_, err = rig.One(t.Context(), service.Request{Mode: service.ModeSegment, Name: "typo", Client: request.Client})
	require.ErrorIs(t, err, segment.ErrNotFound)

	var audited []int64
	lines := slices.Collect(strings.Lines(audit.String()))
	require.Len(t, lines, 2)
	for _, text := range lines {
		var line struct {
			Client, Remote, Mode string
			IDs                  []struct{ First, Last, Stride snowflake.ID }
		}
		require.NoError(t, json.Unmarshal([]byte(text), &line))
		require.Equal(t, []string{hostile, "127.0.0.1:9", "snowflake"}, []string{line.Client, line.Remote, line.Mode})
		for _, run := range line.IDs {
			for id := run.First; id <= run.Last; id += run.Stride {
				audited = append(audited, int64(id))
			}
		}
	}
	require.True(t, slices.Equal(slices.AppendSeq([]int64{first}, batch.All()), audited))
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left on device") }

func TestAFullAuditLogIsCountedAndStopsNothing(t *testing.T) {
	t.Parallel()
	rig := servicetest.New(t, fullDisk{})
	_, err := rig.One(t.Context(), service.Request{Client: rig.Client("")})
	require.NoError(t, err)
	require.Contains(t, scrape(t, rig.Service), "\nsfnode_audit_failures_total 1\n")
}

func TestClientLabelsAreBoundedAndLoseNoID(t *testing.T) {
	t.Parallel()
	rig := servicetest.New(t, nil)
	names := []string{"a\"b\\\n", "\xff\xfe", strings.Repeat("é", 500)}
	for i := range 500 {
		names = append(names, fmt.Sprint("app-", i))
	}
	for _, name := range names {
		_, err := rig.Many(t.Context(), service.Request{Mode: service.ModeSegment, Name: "orders", Client: rig.Client(name)}, 2)
		require.NoError(t, err)
	}
	series := regexp.MustCompile(`(?m)^sfnode_ids_issued_total\{client="(.{1,64})",mode="segment"\} (\d+)$`).FindAllStringSubmatch(scrape(t, rig.Service), -1)
	require.Len(t, series, 101)
	total := 0
	for _, match := range series {
		count, err := strconv.Atoi(match[2])
		require.NoError(t, err)
		total += count
	}
	require.Equal(t, 2*len(names), total)
}

// damagedStore serves its counters, but lists each as damaged.
type damagedStore struct{ segment.Store }

func (d damagedStore) List(ctx context.Context) ([]segment.Record, error) {
	records, err := d.Store.List(ctx)
	for i := range records {
		records[i].Damage = errors.New("not a number")
	}
	return records, err
}

func TestADamagedCounterIsShownWhileItsBufferLasts(t *testing.T) {
	t.Parallel()
	store, err := file.OpenCounters(t.TempDir(), "default")
	require.NoError(t, err)
	source, err := segment.New([]segment.Store{damagedStore{store}})
	require.NoError(t, err)
	defer source.Close()
	require.NoError(t, source.Create(t.Context(), "orders", 1, segment.DefaultStep))
	issuer := servicetest.Watched(t, service.Config{Segments: &service.Segments{Source: source}})
	_, err = issuer.One(t.Context(), service.Request{Mode: service.ModeSegment, Name: "orders", Client: issuer.Client("")})
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		return strings.Contains(scrape(t, issuer), `sfnode_segment_store_up{name="orders"} 0`)
	}, time.Minute, 10*time.Millisecond)
}

func TestOneSnowflakeIDAllocatesNothing(t *testing.T) {
	rig := servicetest.New(t, nil)
	request := service.Request{Client: rig.Client("app")}
	require.Zero(t, testing.AllocsPerRun(1000, func() {
		if _, err := rig.One(t.Context(), request); err != nil {
			t.Fatal(err)
		}
	}))
}

func TestCausesSayWhetherToRetry(t *testing.T) {
	for want, err := range map[string]error{
		"not_found false":    sequencezk.ErrNotFound,
		"bad_request false":  segment.ErrInvalid,
		"exhausted false":    sequencezk.ErrExhausted,
		"rewound false":      segment.ErrRewound,
		"refused false":      segment.ErrMismatch,
		"unavailable true":   segment.ErrUnavailable,
		"clock_behind false": node.ErrClockBehind,
		"clock_behind true":  errors.Join(node.ErrUnavailable, node.ErrClockBehind),
		"overloaded true":    errors.Join(node.ErrUnavailable, snowflake.ErrOverloaded),
	} {
		require.Equal(t, want, fmt.Sprint(cause.Of(err), " ", service.Retryable(err)))
	}
}

func FuzzParseCount(f *testing.F) {
	for _, seed := range []string{"1", "100000", "100001", "0", "-1", "+1", "1e3", "0x10", " 1", "１", ""} {
		f.Add(seed)
	}
	valid := regexp.MustCompile(`^0*([1-9][0-9]{0,4}|100000)$`)
	f.Fuzz(func(t *testing.T, text string) {
		count, err := service.ParseCount(text)
		require.Equal(t, valid.MatchString(text), err == nil)
		if err == nil {
			require.Equal(t, strings.TrimLeft(text, "0"), strconv.Itoa(count))
		}
	})
}
