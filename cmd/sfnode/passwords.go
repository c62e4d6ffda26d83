package main

import (
	"regexp"
	"strconv"
	"strings"
)

var passwordInArgument = regexp.MustCompile(`://[^:/]*:(.+)@|(?:digest|sasl):[^:]*:(.+)`)

// withoutPasswords is for usage errors, which quote an argument that is out of place.
func withoutPasswords(message string, args []string) string {
	for _, arg := range args {
		if match := passwordInArgument.FindStringSubmatch(arg); match != nil {
			masked := strings.TrimSuffix(strings.TrimSuffix(match[0], "@"), match[1]+match[2]) + "…"
			if match[1] != "" {
				masked += "@"
			}
			quoted := strconv.Quote(match[0])
			message = strings.NewReplacer(match[0], masked, quoted[1:len(quoted)-1], masked).Replace(message)
		}
	}
	return message
}
