package cluster

import (
	"slices"
	"testing"
)

func TestLeavingCoversWhatIsGivenUpAndNoGapToTheNewRange(t *testing.T) {
	for _, c := range []struct {
		used, want []Range
		kept       Range
	}{
		{used: []Range{{100, 109}, {0, 9}}, kept: Range{100, 109}, want: []Range{{0, 9}}},
		{used: []Range{{0, 9}}, kept: Range{4, 5}, want: []Range{{0, 3}, {6, 9}}},
		{used: []Range{{0, 1}, {30, 31}, {4, 5}}, kept: Range{10, 19}, want: []Range{{0, 5}, {30, 31}}},
		{used: []Range{{4, 5}}, kept: Range{0, 9}},
	} {
		if got := leaving(c.used, c.kept); !slices.Equal(got, c.want) {
			t.Errorf("%v outside %v: got %v, want %v", c.used, c.kept, got, c.want)
		}
	}
}
