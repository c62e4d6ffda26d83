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

func parseAll(parser pasted.Parser, text string) (ids []uint64, err error) {
	finder := pasted.Finder{Layout: snowflake.Twitter(), Parser: parser, Found: func(_ int, id uint64, bad error) {
		if err = errors.Join(err, bad); bad == nil {
			ids = append(ids, id)
		}
	}}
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
		if ids, err := parseAll(pasted.Parser{}, text); err != nil || !slices.Equal(ids, []uint64{first, second}) {
			t.Errorf("%q: got %d, %v", text, ids, err)
		}
	}
	if ids, err := parseAll(pasted.Parser{}, "18446744073709551615"); err != nil || !slices.Equal(ids, []uint64{math.MaxUint64}) {
		t.Errorf("the largest unsigned ID: got %d, %v", ids, err)
	}
}

func TestWhatIsNoIDIsRefusedWhole(t *testing.T) {
	for _, text := range []string{"-1050118621198921728", "1050118621198921728.5", "10501186x1198921728", "0x1F", "18446744073709551616", "NULL"} {
		if ids, err := parseAll(pasted.Parser{}, text); len(ids) != 0 || err == nil || !strings.Contains(err.Error(), "not an ID") {
			t.Errorf("%q: got %d, %v", text, ids, err)
		}
	}
}

func TestRoundedIDsAreRefused(t *testing.T) {
	for _, text := range []string{
		"1.05012E+18", "1,05012E+18", "910,5E+15", "1.0501186211989217e18", "1E+18",
		"1050118621198920000", "910499571847892000", "1,050,118,621,198,920,000.00", "1050118621198920000,00",
	} {
		if ids, err := parseAll(pasted.Parser{}, text); len(ids) != 0 || !errors.Is(err, pasted.ErrRounded) {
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
	if ids, err := parseAll(pasted.Parser{}, list.String()); len(ids) != 0 || !errors.Is(err, pasted.ErrRounded) {
		t.Errorf("believed %d", ids)
	}
}

func TestARealIDThatEndsInZerosIsBelievedWhenVouchedFor(t *testing.T) {
	const round = "1050118621198920000"
	for _, test := range []struct {
		parser   pasted.Parser
		text     string
		believed bool
	}{
		{pasted.Parser{Exact: true}, round, true},
		{pasted.Parser{Exact: true}, "1.05012E+18", false},
		{pasted.Parser{}, "1050118621198919999 " + round, true},
		{pasted.Parser{}, strings.Repeat("1050118621198921728 ", 100) + round, true},
		{pasted.Parser{}, strings.Repeat("1050118621198921728 ", 99) + round, false},
		{pasted.Parser{}, "204812345670000", true},
	} {
		if _, err := parseAll(test.parser, test.text); (err == nil) != test.believed {
			t.Errorf("%+v, %d bytes: got %v", test.parser, len(test.text), err)
		}
	}
}
