package pasted

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func scanned(t *testing.T, text string) (words []string) {
	t.Helper()
	require.NoError(t, Scan(strings.NewReader(text), func(_ int, word string) { words = append(words, word) }))
	return words
}

func TestALongLineHasTheSameWordsWhereverItIsCut(t *testing.T) {
	pieces := []string{"1050118621198921728", "1,050,118,621,198,921,728", "1 050 118 621 198 921 728", "1,05E+18", "“发票”", "id", "\u00a0", "7"}
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		var line strings.Builder
		for line.Len() < 3*windowBytes {
			line.WriteString(pieces[random.IntN(len(pieces))] + []string{";", "\r", "\u2003|"}[random.IntN(3)])
		}
		require.True(t, slices.Equal(word.FindAllString(line.String(), -1), scanned(t, line.String())), "seed %d", seed)
	}
}

func TestAWordLongerThanAWindowIsFoundOnce(t *testing.T) {
	for _, length := range []int{windowBytes - 300, windowBytes - 100, windowBytes, 5 * windowBytes} {
		words := scanned(t, "1 "+strings.Repeat("9", length)+" 2\n3")
		require.Len(t, words, 4, length)
		require.Equal(t, []string{"2", "3"}, words[2:])
	}
}
