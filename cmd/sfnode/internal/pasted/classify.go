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
	damaged             // an ID that has been rounded, cut or mistyped
)

// longDigits is the fewest digits that mark a word as an ID, or as a damaged one.
const longDigits = 15

// fullDigits is the length of the largest IDs of 63 bits.
const fullDigits = 19

var (
	isBlank = regexp.MustCompile(`^(?:` + escape + `|(?i:ids?|integer)?|[_.*…−-]+)$`).MatchString
	// literal is a number as source code writes it, or as it ends a sentence.
	literal = regexp.MustCompile(`^[*_]*(\d(?:[\d_]*\d)?)(?:[uU]?(?:[lL]|ll|LL)|n|_?[iu]64)?[*_]*\.?$`)
	// embedded is a long number in a word such as order-123, ORD123 or 123.jpg.
	embedded = regexp.MustCompile(`^(?:[A-Za-z]{2,})?(\d{15,})$`)
	piece    = regexp.MustCompile(`[[:alnum:]*]+`)
	// isHash has the length of a span ID, an ObjectId or a digest.
	isHash = regexp.MustCompile(`^(?:[[:xdigit:]]{16}|[[:xdigit:]]{24,})$`).MatchString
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
	for _, text := range piece.FindAllString(word, -1) {
		text = strings.Trim(text, "*")
		digits := len(nonDigits.ReplaceAllString(text, ""))
		switch others := len(text) - digits; {
		case others > 0 && isHash(text):
			continue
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

// plain drops invisible characters, and narrows the digits of a Chinese keyboard.
func plain(char rune) rune {
	switch {
	case unicode.Is(unicode.Cf, char):
		return -1
	case '０' <= char && char <= '９':
		return char - '０' + '0'
	}
	return char
}

func allDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(char rune) bool { return char < '0' || char > '9' })
}

// isRoundedID tells 1.05E+18 from a measurement such as 2.5E+3.
func isRoundedID(word string) bool {
	if !isScientific(word) {
		return false
	}
	value, err := strconv.ParseFloat(strings.Replace(word, ",", ".", 1), 64)
	return err == nil && value >= 1e11 && value < 2e19
}
