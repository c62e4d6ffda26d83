package main

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

const (
	chartWidth = 900
	chartTop   = 64
	pairHeight = 48
	barsStart  = 400
	longestBar = 180
	barHeight  = 15
)

// The chart brings its own background, so it reads the same on any page.
const chartStyle = `<style>
text{font:13px system-ui,sans-serif;fill:#1f2328} .page{fill:#fff;stroke:#d0d7de} .title{font-size:16px;font-weight:600}
.note{font-size:12px;fill:#59636e} .rule{stroke:#e6eaef} .ours{fill:#0969da} .peer{fill:#9aa4af} .missed{fill:#bc4c00}
@media (prefers-color-scheme:dark){
text{fill:#e6edf3} .page{fill:#0d1117;stroke:#3d444d} .note{fill:#9198a1} .rule{stroke:#262c36} .ours{fill:#58a6ff} .peer{fill:#656c76} .missed{fill:#f0883e}}
</style>
`

// chart draws each row that has a target as a pair of bars, on a scale of its own that starts at zero.
func chart(rows []row) string {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !r.hasTarget() })
	const title = "sfnode beside its peers"
	height := chartTop + pairHeight*len(rows) + 4
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">`+"\n", chartWidth, height)
	fmt.Fprintf(&svg, "<title>%s</title>\n%s", title, chartStyle)
	fmt.Fprintf(&svg, `<rect class="page" x="0.5" y="0.5" width="%d" height="%d" rx="6"/>`+"\n", chartWidth-1, height-1)
	fmt.Fprintf(&svg, `<text class="title" x="16" y="30">%s</text>`+"\n", title)
	svg.WriteString(`<text class="note" x="16" y="50">Each pair of bars has its own scale, which starts at zero.</text>` + "\n")
	for i, r := range rows {
		drawPair(&svg, r, chartTop+pairHeight*i)
	}
	return svg.String() + "</svg>\n"
}

func drawPair(svg *strings.Builder, r row, top int) {
	better := "More"
	if r.target.ceiling {
		better = "Less"
	}
	fmt.Fprintf(svg, `<path class="rule" d="M16 %dH%d"/>`, top, chartWidth-16)
	fmt.Fprintf(svg, `<text x="16" y="%d">%s</text>`, top+20, html.EscapeString(strings.ReplaceAll(r.work, "`", "")))
	fmt.Fprintf(svg, `<text class="note" x="16" y="%d">%s is better. Ratio %s, target %v: <tspan class="%s">%[5]s</tspan></text>`+"\n",
		top+37, better, threeDigits(r.ratio()), r.target, r.verdict())
	ours, peer := median(r.ours), median(r.peer)
	bar := func(y int, class, name string, value float64) {
		length := longestBar * value / max(ours, peer)
		fmt.Fprintf(svg, `<rect class="%s" x="%d" y="%d" width="%.1f" height="%d" rx="2"/>`, class, barsStart, y, length, barHeight)
		fmt.Fprintf(svg, `<text x="%.1f" y="%d">%s<tspan class="note" dx="8">%s</tspan></text>`+"\n", barsStart+length+6, y+12, r.unit(value), html.EscapeString(name))
	}
	bar(top+8, "ours", "sfnode", ours)
	bar(top+10+barHeight, "peer", r.beside, peer)
}
