package pasted

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/sfnode/sfnode/snowflake"
)

const (
	// smallestID is 7 hours after the epoch of a layout of 63 bits. A narrower layout has a smaller one.
	smallestID = 100_000_000_000_000
	// doubtfulDigits is the length from which a number that is passed over might have been an ID.
	doubtfulDigits = 12
	// maxHeld is how many small numbers, with nothing beside them, show that the input is a list of them.
	maxHeld = 10_000
)

// Finder tells the IDs in a text from what stands beside them. It is for one text.
//
// A number that is small, or that looks like a time, is an ID only if the text holds nothing but such numbers.
type Finder struct {
	Layout snowflake.Layout
	// Exact believes an ID that ends in zeros.
	Exact bool
	// All takes every whole number for an ID.
	All bool
	// Found gets each finding in order.
	Found func(Finding)

	rounding rounding
	// held are small numbers that may yet turn out to be alone.
	held []placed
	// mixed is set by the first word that is not a small number.
	mixed, isList bool
	found         int
	first         string
	doubts        int
	firstDoubt    string
}

type placed struct {
	line int
	word string
}

// Read finds the IDs of input, in constant memory. It is an error if there is no finding at all.
func (f *Finder) Read(input io.Reader) error { return f.finish(f.scan(input)) }

// ReadArguments is [Finder.Read] for a command line, where an argument that is only digits is always an ID.
func (f *Finder) ReadArguments(arguments []string) error {
	for _, argument := range arguments {
		if digits := strings.TrimSpace(argument); allDigits(digits) && !f.looksLikeID(digits) {
			f.release()
			f.report(placed{1, digits})
		} else if err := f.scan(strings.NewReader(argument)); err != nil {
			return err
		}
	}
	return f.finish(nil)
}

func (f *Finder) scan(input io.Reader) error {
	return Scan(input, func(line int, word string) {
		if f.mixed && !f.All && isTooShort(word) {
			return
		}
		classify(word, func(kind kind, text string) { f.take(kind, placed{line, text}) })
	})
}

// isTooShort spares most words of a text their classifying. Only a rounded ID, such as 1E+18, has so few digits.
func isTooShort(word string) bool {
	if allDigits(word) {
		return false
	}
	return count(word, unicode.IsDigit) < 3 || len(word) < doubtfulDigits && (!isDigit(rune(word[0])) || !strings.ContainsAny(word, "eE"))
}

func (f *Finder) finish(err error) error {
	f.release()
	f.rounding.judge(f.Found)
	switch {
	case err != nil || f.found > 0:
		return err
	case f.first == "":
		return ErrNoID
	}
	return fmt.Errorf("no ID found: %.40q is not an ID, and nothing after it looks like one", f.first)
}

// Doubt tells of long numbers that were passed over, or returns "".
func (f *Finder) Doubt() string {
	if f.doubts == 0 {
		return ""
	}
	return fmt.Sprintf("long numbers that look like times, or are too small for IDs, were passed over: %d, such as %s", f.doubts, f.firstDoubt)
}

func (f *Finder) take(kind kind, at placed) {
	if kind == blank {
		return
	}
	if f.first == "" {
		f.first = at.word
	}
	if kind == number && !f.All && !f.looksLikeID(at.word) {
		f.takeSmall(at)
		return
	}
	f.mixed = true
	for _, small := range f.held {
		f.passOver(small.word)
	}
	f.held = nil
	if kind != prose {
		f.report(at)
	}
}

func (f *Finder) takeSmall(at placed) {
	if f.mixed {
		f.passOver(at.word)
		return
	}
	if f.held = append(f.held, at); f.isList || len(f.held) == maxHeld {
		f.isList = true
		f.release()
	}
}

func (f *Finder) release() {
	for _, small := range f.held {
		f.report(small)
	}
	f.held = f.held[:0]
}

func (f *Finder) report(at placed) {
	f.found++
	finding := Finding{Line: at.line}
	if finding.ID, finding.Err = Parse(at.word); f.Exact {
		f.Found(finding)
	} else {
		f.rounding.add(finding, f.Found)
	}
}

func (f *Finder) passOver(word string) {
	if digits := digitsOf(word); len(digits) >= doubtfulDigits {
		if f.doubts++; f.doubts == 1 {
			f.firstDoubt = fmt.Sprintf("%.40s", digits)
		}
	}
}

func (f *Finder) looksLikeID(word string) bool {
	value, err := strconv.ParseUint(digitsOf(word), 10, 64)
	if err != nil || len(word) > marginBytes { // which also bounds what is held
		return true
	}
	bits := f.Layout.TimeBits + f.Layout.WorkerBits + f.Layout.SequenceBits
	smallest := uint64(smallestID) >> max(63-bits, 0)
	if !allDigits(word) && strings.ContainsAny(word, ", ") { // 100,200,300,400,500 is more likely five columns
		smallest *= 100
	}
	return value >= smallest && !isTime(value)
}

// isTime knows Unix milliseconds and microseconds of 2008 to 2039, and 20251005133107 with or without milliseconds.
func isTime(value uint64) bool {
	if 1.2e12 <= value && value < 2.2e12 || 1.2e15 <= value && value < 2.2e15 {
		return true
	}
	if value >= 1e16 {
		value /= 1000
	}
	if value < 2000e10 || value >= 2040e10 {
		return false
	}
	_, err := time.Parse("20060102150405", strconv.FormatUint(value, 10))
	return err == nil
}

// ScanShort passes on the words of a list of short IDs, which look like any other word.
func ScanShort(input io.Reader, found func(line int, word string)) error {
	return Scan(input, func(line int, word string) {
		if word = strings.Map(plain, word); !isBlank(word) {
			found(line, word)
		}
	})
}
