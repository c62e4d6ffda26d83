package pasted

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"unicode/utf8"
)

const (
	// grouped is a number with thousands separators, long enough not to be a list of small numbers.
	grouped = `[1-9]\d{0,2}(?:(?:,\d{3}){3,}|(?:\.\d{3}){3,}|(?:['’_]\d{3}){3,}|(?:[ \x{a0}\x{202f}]\d{3}){3,})`
	// noCents is the empty fraction of a column formatted as numbers.
	noCents = `[.,]00?`
	// escape ends in letters or digits that are no part of the next word: \n, \u0022, %22 or a terminal's colour.
	escape = `\\(?:[nrt]|u[[:xdigit:]]{4})|` + urlDelimiter + `|\x1b\[[\d;]*[A-Za-z]`
	// urlDelimiter is white space or punctuation, as a URL writes it.
	urlDelimiter = `%(?i:0[9ad]|2[\da-f]|3[a-f]|[46]0|5[b-f]|7[b-e])`
	// afterPercent is a long number whose first two digits may or may not be an escape.
	afterPercent = `%[1-9]\d{11}` + wordChar + `*`
	wordChar     = `[\w.*…−０-９\p{Cf}-]`
	// timeOfDay, slashedDate and listNumber are one word each, so that their numbers do not stand alone.
	timeOfDay   = `\d\d?:\d\d(?::\d\d)?\b`
	slashedDate = `\d{1,4}/\d\d?(?:/\d{1,4})?\b`
	listNumber  = `\d{1,6}\) +(?:["(]|\b)`

	// windowBytes is how much of a line is held at once.
	windowBytes = 64 << 10
	// marginBytes is the end of a window, in which a number may go on in the next.
	marginBytes = 256
)

// word ends where another script begins, since Chinese puts no space before a number.
var word = regexp.MustCompile(afterPercent + `|` + escape + `|` + timeOfDay + `|` + slashedDate + `|` + listNumber +
	`|(?:\d{1,3},\d+[eE]\+?\d+|\d+(?:\.\d+)?[eE]\+\d+|\d{10,},00?|` + grouped + `(?:` + noCents + `)?)\b` +
	`|` + wordChar + `+|\pL+`)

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
		for _, at := range word.FindAllIndex(window, -1) {
			if at[1] > safe && at[0] > marginBytes {
				safe = min(safe, at[0])
				break
			}
			inLongWord = at[1] > safe
			if at[0] > 0 || !continued {
				found(line, string(window[at[0]:at[1]]))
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
	if at := listItem.FindSubmatchIndex(line[:min(len(line), marginBytes)]); at != nil {
		return line[at[2]:]
	}
	return line
}
