package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestThreeDigits(t *testing.T) {
	for value, want := range map[float64]string{0: "0", 0.0123: "0.0123", 0.9994: "0.999", 0.9996: "1.00", 99.99: "100", 1234.4: "1234"} {
		if got := threeDigits(value); got != want {
			t.Errorf("%v is written %s; want %s", value, got, want)
		}
	}
}

func TestThePageJudgesFloorsAndCeilings(t *testing.T) {
	rows := []row{
		{"a", "p", perSecond, []float64{1000, 9000, 3000}, []float64{1000, 1000, 2000}, atLeast(3)},
		{"b", "p", inBytes, constant(1.5 * mebibyte), constant(3072), target{}},
		{"c", "p", perSecond, constant(4e6), constant(layoutCap), atLeast(0.99)},
		{"d", "p", inSeconds, []float64{0.05, 0.15}, constant(0.2), atMost(1)},
		{"e", "p", inCores, constant(0.3), constant(1), atMost(0.25)},
	}
	const want = `| a | 3.00k/s | p | 1.00k/s | 3.00 | 1.00–9.00 | ≥ 3: met |
| b | 1.50 MiB | p | 3.00 KiB | 512 | 512–512 | none |
| c | 4.00M/s | p | 4.10M/s | 0.977 | 0.977–0.977 | ≥ 0.99: missed |
| d | 100 ms | p | 200 ms | 0.500 | 0.250–0.750 | ≤ 1: met |
| e | 0.300 cores | p | 1.00 cores | 0.300 | 0.300–0.300 | ≤ 0.25: missed |
` + figuresEnd
	path := filepath.Join(t.TempDir(), "page.md")
	page, readErr := os.ReadFile("../" + pagePath)
	err := errors.Join(readErr, os.WriteFile(path, page, 0o600), writePage(path, markdown(rows), chart(rows)))
	if page, _ = os.ReadFile(path); err != nil || !strings.Contains(string(page), want) || strings.Count(string(page), "| Work |") != 1 {
		t.Errorf("%v; got:\n%s\nwant in it:\n%s", err, page, want)
	}
}
