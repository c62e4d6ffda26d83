package pasted_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/pasted"
	"github.com/sfnode/sfnode/snowflake"
)

const first, second uint64 = 1050118621198921728, 910499571847892992

func parseAll(text string) (ids []uint64, err error) { return find(pasted.Finder{}, text) }

func find(finder pasted.Finder, text string) (ids []uint64, err error) {
	finder.Layout, finder.Found = snowflake.Twitter(), func(finding pasted.Finding) {
		if err = errors.Join(err, finding.Err); finding.Err == nil {
			ids = append(ids, finding.ID)
		}
	}
	readErr := finder.Read(strings.NewReader(text))
	return ids, errors.Join(err, readErr)
}

func waysToPasteTwoIDs() []string {
	return []string{
		"1050118621198921728 910499571847892992",
		"\ufeffID\r\n1050118621198921728\r\n\r\n910499571847892992\r\n",
		"1050118621198921728,910499571847892992,",
		"1050118621198921728;\t910499571847892992",
		`{"ids":["1050118621198921728","910499571847892992"]}`,
		"('1050118621198921728', `910499571847892992`)",
		"“1050118621198921728”\u00a0‘910499571847892992’\u200b",
		`="1050118621198921728" '910499571847892992`,
		"| id=1050118621198921728 | id: 910499571847892992 |",
		"01050118621198921728 00910499571847892992",
		"1050118621198921728.0 910499571847892992.000",
		"1050118621198921728,00;910499571847892992,0",
		"1,050,118,621,198,921,728 910,499,571,847,892,992",
		"1,050,118,621,198,921,728.00 910.499.571.847.892.992,00",
		"1 050 118 621 198 921 728,910\u202f499\u202f571\u202f847\u202f892\u202f992",
		"1'050'118'621'198'921'728 910_499_571_847_892_992",
	}
}

func TestIDsAsPeoplePasteThem(t *testing.T) {
	for _, text := range waysToPasteTwoIDs() {
		if ids, err := parseAll(text); err != nil || !slices.Equal(ids, []uint64{first, second}) {
			t.Errorf("%q: got %d, %v", text, ids, err)
		}
	}
	if ids, err := parseAll("18446744073709551615"); err != nil || !slices.Equal(ids, []uint64{math.MaxUint64}) {
		t.Errorf("the largest unsigned ID: got %d, %v", ids, err)
	}
}

func TestWhatIsNoIDIsRefusedWhole(t *testing.T) {
	for _, text := range []string{"-1050118621198921728", "1050118621198921728.5", "10501186x1198921728", "0x1F", "18446744073709551616", "NULL"} {
		if ids, err := parseAll(text); len(ids) != 0 || err == nil || !strings.Contains(err.Error(), "not an ID") {
			t.Errorf("%q: got %d, %v", text, ids, err)
		}
	}
}

func TestRoundedIDsAreRefused(t *testing.T) {
	for _, text := range []string{
		"1.05012E+18", "1,05012E+18", "910,5E+15", "1.0501186211989217e18", "1E+18",
		"1050118621198920000", "910499571847892000", "1,050,118,621,198,920,000.00", "1050118621198920000,00",
	} {
		if ids, err := parseAll(text); len(ids) != 0 || !errors.Is(err, pasted.ErrRounded) {
			t.Errorf("%q: got %d, %v", text, ids, err)
		}
	}
}

func TestEveryIDOfARoundedListIsRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var list strings.Builder
	for range 1000 {
		list.WriteString(strconv.FormatUint((first+random.Uint64N(first))/10_000*10_000, 10) + "\n")
	}
	if ids, err := parseAll(list.String()); len(ids) != 0 || !errors.Is(err, pasted.ErrRounded) {
		t.Errorf("believed %d", ids)
	}
}

func TestARealIDThatEndsInZerosIsBelievedWhenVouchedFor(t *testing.T) {
	const round = "1050118621198920000"
	for _, test := range []struct {
		exact    bool
		text     string
		believed bool
	}{
		{true, round, true},
		{true, "1.05012E+18", false},
		{false, round, false},
		{false, "1050118621198919999 " + round + " 910499571847891999 910499571847892000", true},
		{false, `"a","2138182727185200000"` + "\n" + `"b","2138178158772322512"`, true},
		{false, strings.Repeat("1050118621198921728 ", 101) + round + " " + round, true},
		{false, strings.Repeat("1050118621198921728 ", 99) + round + " " + round, false},
		{false, "204812345670000", true},
	} {
		if _, err := find(pasted.Finder{Exact: test.exact}, test.text); (err == nil) != test.believed {
			t.Errorf("%.60q: got %v", test.text, err)
		}
	}
}

func TestARoundedColumnIsRefusedBesideAnExactOne(t *testing.T) {
	for _, rows := range []int{2, 3000} {
		ids, err := parseAll(strings.Repeat("1050118621198920000,910499571847892992\n", rows))
		if !slices.Equal(ids, slices.Repeat([]uint64{second}, rows)) || !errors.Is(err, pasted.ErrRounded) {
			t.Errorf("%d rows: got %d IDs", rows, len(ids))
		}
	}
}
