package zkclient

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-zookeeper/zk"
)

func TestCloseWaitsForTheLibraryButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, endsAfter := range []time.Duration{time.Second, time.Hour} {
			events, began := make(chan zk.Event, 1), time.Now()
			events <- zk.Event{}
			ending := time.AfterFunc(endsAfter, func() { close(events) })
			awaitLibrary(events)
			ending.Stop()
			if waited, want := time.Since(began), min(endsAfter, libraryPatience); waited != want {
				t.Errorf("waited %v, want %v", waited, want)
			}
		}
	})
}
