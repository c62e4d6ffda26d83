package pasted

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// kind is what a word looks like by itself.
type kind int

const (
	blank   kind = iota // a border, an escape, or a heading such as "id"
	prose               // any other word that holds no ID
	number              // a whole number
	damaged             // a rounded, cut or mistyped ID, or another long number
)

// longDigits is the fewest digits that mark a word as an ID, or as a damaged one.
const longDigits = 15

// fullDigits is the length of the largest IDs of 63 bits.
const fullDigits = 19

var (
	blankWord = regexp.MustCompile(`^(?:` + escape + `|(?i:ids?|integer)?|[_.*…−-]+)$`)
	// literal is a number as source code writes it, or as it ends a sentence.
	literal = regexp.MustCompile(`^[*_]*(\d(?:[\d_]*\d)?)(?:[uU]?(?:[lL]|ll|LL)|n|_?[iu]64)?[*_]*\.?$`)
	// embedded is a long number in a word such as order-123, ORD123 or 123.jpg.
	embedded = regexp.MustCompile(`^(?:[A-Za-z]{2,})?(\d{15,})$`)
	// mayBeIBAN has the countries whose account numbers are only digits, and could fit in 64 bits.
	mayBeIBAN = regexp.MustCompile(`^(?:AT|BA|CH|CR|DE|DK|EE|FI|HR|LI|LT|LU|ME|MK|RS|SI)\d{16,20}$`).MatchString
	// hasLongRun and isInterrupted know an ID with letters at its ends, or in place of some digits.
	hasLongRun    = regexp.MustCompile(`\d{15}`).MatchString
	isInterrupted = regexp.MustCompile(`^\d+[A-Za-z]+\d+$`).MatchString
	// isFraction has too few whole digits to be an ID, however many follow the point.
	isFraction = regexp.MustCompile(`^-?\d{0,14}\.\d+(?:[eE]-?\d+)?[A-Za-z]{0,2}\.?$`).MatchString
	// isBroken is negative, has a fraction, or was cut short with dots.
	isBroken = regexp.MustCompile(`^(?:[-−]\d{15,}[LlNn]?\.?|\d{15,}\.\d+|\d{10,17}(?:\.\.+|…)\d*)$`).MatchString
)

// classify passes on the parts of a word. A number comes in a form that [Parser.Parse] reads.
func classify(word string, found func(kind, string)) {
	if allDigits(word) {
		found(number, word)
		return
	}
	word = strings.Map(plain, word)
	switch bare := strings.TrimSuffix(word, "."); {
	case isBlank(word):
		found(blank, word)
	case strings.HasPrefix(word, "%"):
		classifyAfterPercent(word, found)
	case !mayBeOneNumber(word):
		classifyPieces(word, found)
	case formatted.MatchString(bare):
		found(number, bare)
	case literal.MatchString(word) && (!strings.Contains(word, "_") || isGroupedLiteral(word)):
		found(number, strings.ReplaceAll(literal.FindStringSubmatch(word)[1], "_", ""))
	case isRoundedID(bare):
		found(damaged, bare)
	case isBroken(word):
		found(damaged, word)
	case isFraction(word):
		found(prose, word)
	default:
		classifyPieces(word, found)
	}
}

func isBlank(word string) bool {
	return len(word) == 0 || !isDigit(rune(word[0])) && blankWord.MatchString(word)
}

// mayBeOneNumber spares names, dates and hashes the patterns for numbers.
func mayBeOneNumber(word string) bool {
	return count(word, isLetter) <= 3 && strings.Count(strings.TrimPrefix(word, "-"), "-") <= 1
}

func count(text string, counts func(rune) bool) (total int) {
	for _, char := range text {
		if counts(char) {
			total++
		}
	}
	return total
}

var startsWithDelimiter = regexp.MustCompile(`^` + urlDelimiter).MatchString

// classifyAfterPercent tells the ID in LIKE '%2050118621198921728%' from the one in ?q=%201050118621198921728.
func classifyAfterPercent(word string, found func(kind, string)) {
	rest := word[1:]
	switch digits := len(rest) - len(strings.TrimLeft(rest, "0123456789")); {
	case !startsWithDelimiter(word) || digits == fullDigits:
		classify(rest, found)
	case digits > fullDigits: // too large for 64 bits, as no delimiter here is below %20
		classify(rest[2:], found)
	default:
		found(damaged, word)
	}
}

// isGroupedLiteral tells 1_000_000L from two numbers with a line between them.
var isGroupedLiteral = regexp.MustCompile(`^\d{1,4}(?:_\d{3,4})+\D*(?:64)?$`).MatchString

func classifyPieces(word string, found func(kind, string)) {
	hasID := false
	for text := range strings.FieldsFuncSeq(word, func(char rune) bool { return !isDigit(char) && !isLetter(char) && char != '*' }) {
		text = strings.Trim(text, "*")
		digits := count(text, isDigit)
		switch others := len(text) - digits; {
		case len(text) < longDigits, others > 0 && isHash(text):
			continue
		case others == 2 && isIBAN(text):
			found(damaged, text)
		case embedded.MatchString(text):
			found(number, embedded.FindStringSubmatch(text)[1])
		case digits >= longDigits && literal.MatchString(text):
			found(number, literal.FindStringSubmatch(text)[1])
		case digits >= longDigits && others <= 4, hasLongRun(text), isInterrupted(text) && digits > others && len(text) > longDigits+2,
			strings.Contains(text, "*") && len(text) >= longDigits && allDigits(strings.ReplaceAll(text, "*", "")):
			found(damaged, text)
		default:
			continue
		}
		hasID = true
	}
	if !hasID {
		found(prose, word)
	}
}

// isHash has the length of a span ID, an ObjectId or a digest.
func isHash(text string) bool {
	return (len(text) == 16 || len(text) >= 24) && strings.Trim(text, "0123456789abcdefABCDEF") == ""
}

// isIBAN checks the check digits: with its first four characters last, and A as 10, an IBAN is 1 modulo 97.
func isIBAN(text string) bool {
	remainder := 0
	for _, char := range text[4:] + text[:4] {
		if isDigit(char) {
			remainder = (remainder*10 + int(char-'0')) % 97
		} else {
			remainder = (remainder*100 + int(char-'A') + 10) % 97
		}
	}
	return remainder == 1 && mayBeIBAN(text)
}

// plain drops invisible characters, and narrows the digits of a Chinese keyboard.
func plain(char rune) rune {
	switch {
	case char > unicode.MaxASCII && unicode.Is(unicode.Cf, char):
		return -1
	case '０' <= char && char <= '９':
		return char - '０' + '0'
	}
	return char
}

func allDigits(text string) bool {
	for i := range len(text) {
		if !isDigit(rune(text[i])) {
			return false
		}
	}
	return text != ""
}

// isRoundedID tells 1.05E+18 from a measurement such as 2.5E+3.
func isRoundedID(word string) bool {
	if !isScientific(word) {
		return false
	}
	value, err := strconv.ParseFloat(strings.Replace(word, ",", ".", 1), 64)
	return err == nil && value >= 1e11 && value < 2e19
}
