// Package pasted finds the IDs in what people paste: logs, query output, source code and spreadsheets.
package pasted

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	// ErrRounded reports a number that has lost its last digits.
	ErrRounded = errors.New("rounded by a spreadsheet")
	// ErrNoID reports an input with nothing in it.
	ErrNoID = errors.New("no ID given, as an argument or on standard input")
)

const (
	scientific = `\d+(?:[.,]\d+)?[eE]\+?\d+`

	spreadsheetDigits = 15
	// exactPerSuspect is how many exact IDs show that a list has not been through a spreadsheet.
	exactPerSuspect = 100
)

var (
	formatted    = regexp.MustCompile(`^(?:(` + grouped + `)(?:` + noCents + `)?|(\d+)[.,]0+)$`)
	isScientific = regexp.MustCompile(`^` + scientific + `$`).MatchString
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

// Parser reads the words of one list.
//
// A spreadsheet keeps 15 digits and pads with zeros, but one real ID in 10,000
// ends that way too. Such an ID is believed where its list vouches for it.
type Parser struct {
	// Exact believes every whole number.
	Exact bool

	previous        uint64
	exact, suspects int
}

// Parse reads one word. IDs of the unsigned layouts may use all 64 bits.
func (p *Parser) Parse(word string) (uint64, error) {
	if isScientific(word) {
		return 0, fmt.Errorf("%.40q was %w, and its last digits are gone; copy it again from the source, into a column formatted as text", word, ErrRounded)
	}
	if startsWithDelimiter(word) {
		return 0, fmt.Errorf("%.40q is not an ID for certain: its first two digits may be a URL's escape; give the ID alone", word)
	}
	id, err := strconv.ParseUint(digitsOf(word), 10, 64)
	if errors.Is(err, strconv.ErrRange) {
		return 0, fmt.Errorf("%.40q is not an ID: it needs more than 64 bits", word)
	}
	if err != nil {
		return 0, fmt.Errorf("%.40q is not an ID: want decimal digits", word)
	}
	if !p.believes(id) {
		return 0, fmt.Errorf("%q looks %w, which keeps %d digits and pads with zeros; copy it again from the source, or say that it is exact (--exact)",
			word, ErrRounded, spreadsheetDigits)
	}
	p.previous = id
	return id, nil
}

func (p *Parser) believes(id uint64) bool {
	digits := strconv.FormatUint(id, 10)
	// Fewer than three padding zeros are too common in real IDs to mean anything.
	if p.Exact || len(digits) < spreadsheetDigits+3 {
		return true
	}
	if len(strings.TrimRight(digits, "0")) > spreadsheetDigits {
		p.exact++
		return true
	}
	if id == p.previous+1 {
		return true
	}
	p.suspects++
	return p.exact >= exactPerSuspect*p.suspects
}
