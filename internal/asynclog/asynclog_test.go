package asynclog

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/hashicorp/go-hclog"
)

type gatedWriter struct {
	open chan struct{}
	text strings.Builder
}

func (g *gatedWriter) Write(line []byte) (int, error) {
	<-g.open
	return g.text.Write(line)
}

func TestLinesWaitInOrderAndTheRestAreCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &gatedWriter{open: make(chan struct{})}
		log := New(hclog.New(&hclog.LoggerOptions{Output: out, DisableTime: true}))
		log.Error("first")
		synctest.Wait()
		for i := range maxQueued + 3 {
			log.With("i", i).Info("more")
		}
		log.Flush() // gives up
		close(out.open)
		log.Flush()
		lines := strings.Split(strings.TrimSpace(out.text.String()), "\n")
		if len(lines) != maxQueued+2 || !strings.HasSuffix(lines[0], "first") || !strings.HasSuffix(lines[maxQueued], "i=255") || !strings.HasSuffix(lines[maxQueued+1], "count=3") {
			t.Errorf("got %d lines, from %q to %q", len(lines), lines[0], lines[len(lines)-2:])
		}
	})
}
