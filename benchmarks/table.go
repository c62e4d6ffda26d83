package main

import (
	"fmt"
	"strings"
)

// markdown returns three tables: the headline rows, the other rows that have a target, and the rest.
func markdown(rows []row) string {
	var headlines, judged, others string
	for _, r := range rows {
		low, high := r.spread()
		cells := fmt.Sprintf("| %s | %s | %s | %s | %s | %s–%s |", r.work, r.unit(median(r.ours)),
			r.beside, r.unit(median(r.peer)), threeDigits(r.ratio()), threeDigits(low), threeDigits(high))
		switch verdict := fmt.Sprintf(" %v | %s |\n", r.target, r.verdict()); {
		case r.target.leads:
			headlines += cells + verdict
		case r.hasTarget():
			judged += cells + verdict
		default:
			others += cells + "\n"
		}
	}
	const heading = "| Work | sfnode | Beside | Peer | Ratio | Range |"
	const withTarget = heading + " Target | Result |"
	return table(withTarget, headlines) + table(withTarget, judged) + table(heading, others)
}

func table(heading, body string) string {
	if body == "" {
		return ""
	}
	return heading + "\n" + strings.Repeat("|---", strings.Count(heading, "|")-1) + "|\n" + body + "\n"
}
