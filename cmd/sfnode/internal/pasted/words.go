package pasted

import (
	"cmp"
	"iter"
	"regexp"
	"unicode"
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
	// compound is a word that goes on past a character which ends any other.
	compound = afterPercent + `|` + escape + `|` + timeOfDay + `|` + slashedDate + `|` + listNumber +
		`|(?:\d{1,3},\d+[eE]\+?\d+|\d+(?:\.\d+)?[eE]\+\d+|\d{10,},00?|` + grouped + `(?:` + noCents + `)?)\b`

	// lookahead is how much text the pattern gets at first, since its cost grows with that.
	lookahead = 48
)

var startsWithCompound = regexp.MustCompile(`^(?:` + compound + `)`)

// words yields the start and end of each compound, run of wordChar, or run of other
// letters. So a word ends where another script begins: Chinese puts no space before a number.
func words(text []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start := 0; start < len(text); {
			rest := text[start:]
			digits := 0
			for digits < len(rest) && isDigit(rune(rest[digits])) {
				digits++
			}
			length := digits + runOf(rest[digits:], isWordChar)
			if mayBeCompound(rest, digits, length) {
				length = cmp.Or(compoundAt(rest), length)
			}
			if length == 0 {
				length = runOf(rest, unicode.IsLetter)
			}
			if length == 0 {
				_, length = utf8.DecodeRune(rest)
			} else if !yield(start, start+length) {
				return
			}
			start += length
		}
	}
}

func compoundAt(text []byte) int {
	length := len(startsWithCompound.Find(text[:min(len(text), lookahead)]))
	if length > lookahead-8 { // the cut may have ended it
		return len(startsWithCompound.Find(text))
	}
	return length
}

// mayBeCompound keeps most text from the pattern, which is ten times slower. The plain word
// has the length run, and starts with that many digits.
func mayBeCompound(text []byte, digits, run int) bool {
	switch rest := text[digits:]; {
	case digits == 0:
		return text[0] == '%' || text[0] == '\\' || text[0] == '\x1b'
	case len(rest) < 2:
		return false
	case run < len(text) && text[run] == '+', digits <= 6 && (rest[0] == ':' || rest[0] == '/' || rest[0] == ')'):
		return true
	case digits > 3:
		return rest[0] == ',' && rest[1] == '0'
	default:
		next := 1 + runOf(rest[1:], isDigit)
		return rest[0] >= utf8.RuneSelf || next < len(rest) && (next == 4 && rest[4] == rest[0] || rest[next] >= utf8.RuneSelf ||
			rest[next] == '_' || rest[next] == '\'' || rest[next]|0x20 == 'e')
	}
}

func runOf(text []byte, belongs func(rune) bool) (length int) {
	for length < len(text) {
		char, size := utf8.DecodeRune(text[length:])
		if !belongs(char) {
			break
		}
		length += size
	}
	return length
}

func isDigit(char rune) bool  { return '0' <= char && char <= '9' }
func isLetter(char rune) bool { return 'a' <= char|0x20 && char|0x20 <= 'z' }

func isWordChar(char rune) bool {
	if char >= utf8.RuneSelf {
		return char == '…' || char == '−' || plain(char) != char
	}
	return isDigit(char) || isLetter(char) || char == '_' || char == '.' || char == '*' || char == '-'
}
