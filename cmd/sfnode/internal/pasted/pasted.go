// Package pasted finds the IDs in what people paste: logs, query output, source code and spreadsheets.
package pasted

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
)

var (
	// ErrRounded reports a number that has lost its last digits.
	ErrRounded = errors.New("rounded by a spreadsheet")
	// ErrNoID reports an input with nothing in it.
	ErrNoID = errors.New("no ID given, as an argument or on standard input")
)

var (
	formatted    = regexp.MustCompile(`^(?:(` + grouped + `)(?:` + noCents + `)?|(\d+)[.,]0+)$`)
	isScientific = regexp.MustCompile(`^\d+(?:[.,]\d+)?[eE]\+?\d+$`).MatchString
	nonDigits    = regexp.MustCompile(`\D`)
)

// digitsOf drops the thousands separators and the empty fraction of a whole number.
func digitsOf(word string) string {
	if allDigits(word) {
		return word
	}
	if whole := formatted.FindStringSubmatch(word); whole != nil {
		return nonDigits.ReplaceAllString(whole[1]+whole[2], "")
	}
	return word
}

// Parse reads one word. IDs of the unsigned layouts may use all 64 bits.
func Parse(word string) (uint64, error) {
	id, err := strconv.ParseUint(digitsOf(word), 10, 64)
	switch {
	case err == nil:
		return id, nil
	case isScientific(word):
		return 0, fmt.Errorf("%.40q was %w, and its last digits are gone; copy it again from the source, into a column formatted as text", word, ErrRounded)
	case startsWithDelimiter(word):
		return 0, fmt.Errorf("%.40q is not an ID for certain: its first two digits may be a URL's escape; give the ID alone", word)
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("%.40q is not an ID: it needs more than 64 bits", word)
	}
	return 0, fmt.Errorf("%.40q is not an ID: want decimal digits", word)
}
