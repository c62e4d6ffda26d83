package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

const (
	pagePath     = "docs/reference/performance.md"
	figuresStart = "<!-- scripts/bench.sh -write replaces what follows -->\n"
	figuresEnd   = "<!-- up to here -->\n"
	picture      = "![Bars that compare sfnode with its peers. The table has the same figures.](performance.svg)\n\n"
)

func markdown(rows []row) string {
	table := "| Work | sfnode | Beside | Peer | Ratio | Range | Target |\n|---|---|---|---|---|---|---|\n"
	for _, r := range rows {
		low, high := r.spread()
		verdict := "none"
		if r.hasTarget() {
			verdict = fmt.Sprintf("%v: %s", r.target, r.verdict())
		}
		table += fmt.Sprintf("| %s | %s | %s | %s | %s | %s–%s | %s |\n", r.work, r.unit(median(r.ours)),
			r.beside, r.unit(median(r.peer)), threeDigits(r.ratio()), threeDigits(low), threeDigits(high), verdict)
	}
	return table
}

// writePage replaces the figures of a page, and the chart beside it.
func writePage(path, report, svg string) error {
	page, err := os.ReadFile(path)
	before, rest, _ := strings.Cut(string(page), figuresStart)
	_, after, found := strings.Cut(rest, figuresEnd)
	if !found {
		return errors.Join(err, fmt.Errorf("%s lacks the lines %q and %q", path, figuresStart, figuresEnd))
	}
	return errors.Join(
		os.WriteFile(path, []byte(before+figuresStart+picture+report+figuresEnd+after), 0o644),
		os.WriteFile(strings.TrimSuffix(path, ".md")+".svg", []byte(svg), 0o644),
	)
}
