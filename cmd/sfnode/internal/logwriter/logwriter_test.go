package logwriter

import (
	"bytes"
	"errors"
	"io"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// disk takes room bytes, and blocks while it is stuck.
type disk struct {
	text  bytes.Buffer
	room  int
	stuck chan struct{}
}

func (d *disk) Write(line []byte) (int, error) {
	if d.stuck != nil {
		<-d.stuck
	}
	n, _ := d.text.Write(line[:min(len(line), d.room)])
	if d.room -= n; n < len(line) {
		return n, errors.New("no space left")
	}
	return n, nil
}

func TestAPartialWriteDoesNotSpoilTheNextLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &disk{room: 6}
		w := New(out)
		defer w.Close()
		for _, line := range []string{"one\n", "two\n", "three\n"} {
			_, err := io.WriteString(w, line)
			require.Equal(t, line != "one\n", err != nil, line)
		}
		out.room = 100
		_, err := io.WriteString(w, "four\n")
		require.NoError(t, err)
		require.Equal(t, "one\ntw\nfour\n", out.text.String())
		require.EqualValues(t, 2, w.Dropped())
	})
}

func TestAStuckLogCostsOneWaitAndCatchesUp(t *testing.T) {
	for line, kept := range map[string]int{"short\n": maxQueuedLines + 1, strings.Repeat("x", 1<<20-1) + "\n": maxQueuedBytes >> 20} {
		synctest.Test(t, func(t *testing.T) {
			out := &disk{room: math.MaxInt, stuck: make(chan struct{})}
			w, began := New(out), time.Now()
			for i := range kept + 10 {
				_, err := io.WriteString(w, line)
				require.Equal(t, i >= kept, errors.Is(err, ErrBehind), i)
			}
			require.Equal(t, maxWait, time.Since(began))
			require.EqualValues(t, 10, w.Dropped())
			w.Close()
			require.Equal(t, maxWait+closeWait, time.Since(began))

			close(out.stuck)
			synctest.Wait()
			require.Equal(t, kept*len(line), out.text.Len())
			require.False(t, w.behind.Load())
		})
	}
}
