package leaf

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/charmap"
)

// maxPlaceholders bounds the work on one value, whose placeholders may name each other.
const maxPlaceholders = 100

// values reads the keys of one file, and gathers warnings about them.
type values struct {
	file      *properties.Properties
	variable  func(name string) (string, bool)
	asked     map[string]bool
	sawQuotes bool
	warnings  []string
}

func (v *values) warn(format, key string) { v.warnings = append(v.warnings, fmt.Sprintf(format, key)) }

func (v *values) has(key string) bool {
	_, given := v.file.Get(key)
	return given
}

// exact returns the first of a setting's spellings that has a value, with its placeholders filled.
func (v *values) exact(spellings ...string) (value string, given bool) {
	for _, key := range spellings {
		v.asked[key] = true
		written, present := v.file.Get(key)
		if !present {
			continue
		}
		if looksLikeUTF8(written) {
			v.warn(`%s looks like UTF-8, but is read as ISO 8859-1, as in Java; write other letters as \uXXXX`, key)
		}
		budget := maxPlaceholders
		filled, complete := v.fill(written, &budget)
		if !complete {
			v.warn("%s has a ${placeholder} with no variable and no default, which is left as it is written", key)
		}
		if value == "" {
			value, given = filled, true
		} else if filled != "" && filled != value {
			v.warn("%s is ignored, as "+spellings[0]+" is set to something else", key)
		}
	}
	return value, given
}

func looksLikeUTF8(value string) bool {
	saved, err := charmap.ISO8859_1.NewEncoder().String(value)
	return err == nil && saved != value && utf8.ValidString(saved)
}

// plain is exact for a value in which spaces and quotes can mean nothing.
func (v *values) plain(spellings ...string) string {
	value, _ := v.exact(spellings...)
	value, quoted := unquote(value)
	v.sawQuotes = v.sawQuotes || quoted
	return strings.TrimSpace(value)
}

func unquote(value string) (inner string, quoted bool) {
	text := strings.TrimSpace(value)
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		return text[1:last], true
	}
	return value, false
}

// enabled follows Java, where anything but true is false.
func (v *values) enabled(key string, absent bool) bool {
	if !v.has(key) {
		return absent
	}
	value := strings.ToLower(v.plain(key))
	if value != "true" && value != "false" {
		v.warn("%s is neither true nor false, so it counts as false, as in Leaf", key)
	}
	return value == "true"
}

func (v *values) warnOfUnasked() {
	for _, key := range v.file.Keys() {
		if strings.HasPrefix(strings.ToLower(key), "leaf.") && !v.asked[key] {
			// After a separator that Java does not know, such as a full-width one, a secret may follow.
			if end := strings.IndexFunc(key, func(r rune) bool { return r > '~' || r == '=' || r == ':' }); end >= 0 {
				key = key[:end] + "…"
			}
			v.warn("%.80q is not a key that sfnode knows, so it is ignored", key)
		}
	}
}

// fill replaces ${NAME} and ${NAME:default} as Spring does. Defaults may nest.
func (v *values) fill(text string, budget *int) (filled string, complete bool) {
	before, rest, found := strings.Cut(text, "${")
	end := closingBrace(rest)
	if !found || end < 0 {
		return text, true
	}
	if *budget--; *budget < 0 {
		return text, false
	}
	value, known := v.lookUp(rest[:end], budget)
	if !known {
		value = "${" + rest[:end+1]
	}
	after, complete := v.fill(rest[end+1:], budget)
	return before + value + after, known && complete
}

// lookUp prefers a variable to a key of the file, and that to the default.
func (v *values) lookUp(placeholder string, budget *int) (string, bool) {
	name, fallback, hasFallback := strings.Cut(placeholder, ":")
	for _, spelling := range []string{name, strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(name))} {
		if value, isSet := v.variable(spelling); isSet {
			return value, true
		}
	}
	if value, present := v.file.Get(name); present {
		v.asked[name] = true
		return v.fill(value, budget)
	}
	if !hasFallback {
		return "", false
	}
	return v.fill(fallback, budget)
}

// closingBrace returns where the placeholder that text lies in ends, or -1.
func closingBrace(text string) int {
	depth := 1
	for i, letter := range text {
		switch letter {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}
