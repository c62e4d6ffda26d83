package pasted

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"unicode/utf8"
)

const (
	// windowBytes is how much of a line is held at once.
	windowBytes = 64 << 10
	// marginBytes is the end of a window, in which a number may go on in the next.
	marginBytes = 256
)

// listItem begins a line of a numbered list. Its group is the item's first character.
var listItem = regexp.MustCompile(`^\s*(?:\d{1,6}[.)][ \t]+)+(\S)`)

// Scan passes the words of input to found, each with its line's number. A line may
// have any length. Of a word that is longer than a window, found gets only the start.
func Scan(input io.Reader, found func(line int, word string)) error {
	reader := bufio.NewReaderSize(input, windowBytes)
	var window []byte
	inLongWord := false
	for line := 1; ; {
		more, err := reader.ReadSlice('\n')
		if len(window) == 0 { // a line that goes on leaves its margin
			more = withoutListNumber(more)
		}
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
		for start, end := range words(window) {
			if end > safe && start > marginBytes {
				safe = min(safe, start)
				break
			}
			inLongWord = end > safe
			if start > 0 || !continued {
				found(line, string(window[start:end]))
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

func withoutListNumber(line []byte) []byte {
	if rest := bytes.TrimLeft(line, " \t\f\r0123456789"); len(rest) < 2 || rest[0] != '.' && rest[0] != ')' {
		return line // spares most lines the pattern
	}
	if at := listItem.FindSubmatchIndex(line[:min(len(line), marginBytes)]); at != nil {
		return line[at[2]:]
	}
	return line
}
