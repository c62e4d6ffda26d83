package pasted

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// word is what words finds faster.
var word = regexp.MustCompile(compound + `|` + wordChar + `+|\pL+`)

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

func TestTheShortcutsChangeNoWord(t *testing.T) {
	pieces := strings.Split("1|12|050|728|2018|1050118621198921728|0|00|,|,|.|.| |\u00a0|'|’|_|:|/|)|(|\"|e|E+|+|%|%20|\\n|\x1b[1m|id|发|１|\u200b|…|-|*|\xff|,050,118,621|.050.118.621| 050 118 621|’050'118_621", "|")
	random := rand.New(rand.NewPCG(5, 6))
	for range 20_000 {
		var text string
		for range 1 + random.IntN(8) {
			text += pieces[random.IntN(len(pieces))]
		}
		var found []string
		for start, end := range words([]byte(text)) {
			found = append(found, text[start:end])
		}
		require.Equal(t, word.FindAllString(text, -1), found, "%q", text)
	}
}
