package pasted

import (
	"bufio"
	"errors"
	"io"
	"unicode/utf8"
)

const (
	// windowBytes is how much of a line is held at once.
	windowBytes = 64 << 10
	// marginBytes is the end of a window, in which a number may go on in the next.
	marginBytes = 256
)

// Scan passes the [Words] of input to found, each with its line's number. A line may
// have any length. Of a word that is longer than a window, found gets only the start.
func Scan(input io.Reader, found func(line int, word string)) error {
	reader := bufio.NewReaderSize(input, windowBytes)
	var window []byte
	inLongWord := false
	for line := 1; ; {
		more, err := reader.ReadSlice('\n')
		window = append(window, more...)
		goesOn := errors.Is(err, bufio.ErrBufferFull)
		safe := len(window)
		if goesOn {
			for safe -= marginBytes; safe > len(window)-marginBytes-utf8.UTFMax && !utf8.RuneStart(window[safe]); {
				safe--
			}
		}
		continued := inLongWord
		inLongWord = false
		for _, at := range word.FindAllIndex(window, -1) {
			if at[1] > safe && at[0] > marginBytes {
				safe = min(safe, at[0])
				break
			}
			inLongWord = at[1] > safe
			if text := string(window[at[0]:at[1]]); !isHeading(text) && (at[0] > 0 || !continued) {
				found(line, text)
			}
		}
		window = append(window[:0], window[safe:]...)
		switch {
		case err == nil:
			line++
		case errors.Is(err, io.EOF):
			return nil
		case !goesOn:
			return err
		}
	}
}
