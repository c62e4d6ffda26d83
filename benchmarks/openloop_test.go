package main

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// afterGreetings serves the request with which each connection opens, and passes later ones to handle.
func afterGreetings(t *testing.T, handle func(http.ResponseWriter)) (url string) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) > callers {
			handle(w)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestOpenLoopChargesAStallToRequestsThatWereNotSentYet(t *testing.T) {
	const stall, interval, count = 200 * time.Millisecond, 100 * time.Microsecond, 10 * callers
	var once sync.Once
	url := afterGreetings(t, func(http.ResponseWriter) { once.Do(func() { time.Sleep(stall) }) })
	times, err := openLoop(t.Context(), url, interval, count)
	if err != nil || len(times) != count {
		t.Fatalf("got %d times, %v; want %d", len(times), err, count)
	}
	for i, took := range times {
		if least := stall - time.Duration(i)*interval; took < least.Seconds() {
			t.Fatalf("request %d took %v s; want at least %v", i, took, least)
		}
	}
}

func TestOpenLoopFailsOnAnErrorReply(t *testing.T) {
	url := afterGreetings(t, func(w http.ResponseWriter) { w.WriteHeader(http.StatusServiceUnavailable) })
	if _, err := openLoop(t.Context(), url, time.Microsecond, 10*callers); err == nil {
		t.Error("a 503 was timed as if it were an ID")
	}
}
