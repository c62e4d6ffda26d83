package node_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/memstore"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/snowflake"
)

func ExampleJoin() {
	n, err := node.Join([]string{"zk1:2181", "zk2:2181", "zk3:2181"}, node.WithCluster("orders"))
	if err != nil {
		log.Fatal(err)
	}
	defer n.Close()

	id, err := n.Next()
	if err != nil {
		log.Print(err) // an outage that outlasted the reservation; the node recovers by itself
		return
	}
	fmt.Println(id)
}

// New runs a node on any store. Real programs take one from the store directory.
func ExampleNew() {
	n, err := node.New(context.Background(), memstore.New(), node.WithName("api-1"), node.WithWorkers(7, 7))
	if err != nil {
		log.Fatal(err)
	}
	ids := make([]snowflake.ID, 10_000)
	if err := n.Fill(ids); err != nil {
		log.Fatal(err)
	}
	fmt.Println("worker", n.WorkerID(), "sorted", slices.IsSorted(ids), "distinct", len(slices.Compact(ids)))

	if err := n.Close(); err != nil {
		log.Fatal(err)
	}
	_, err = n.Next()
	fmt.Println("closed", errors.Is(err, node.ErrClosed))
	// Output:
	// worker 7 sorted true distinct 10000
	// closed true
}

// readiness answers 503 while n cannot issue. It ignores Status.StoreErr, because
// a node issues through an outage of its store.
func readiness(n *node.Node) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if n.Status().Err != nil {
			http.Error(w, "cannot issue IDs", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	}
}

// Status makes a readiness probe. Never use it for liveness: a node recovers by
// itself, and one that restarts during an outage cannot join.
func ExampleNode_Status_readinessProbe() {
	n, err := node.New(context.Background(), memstore.New()) // in your program, node.Join
	if err != nil {
		log.Fatal(err)
	}
	routes := http.NewServeMux()
	routes.Handle("GET /readyz", readiness(n))

	probe := func() {
		reply := httptest.NewRecorder()
		routes.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/readyz", nil))
		fmt.Print(reply.Code, " ", reply.Body)
	}
	probe()
	if err := n.Close(); err != nil {
		log.Fatal(err)
	}
	probe()
	// Output:
	// 200 ready
	// 503 cannot issue IDs
}

// toSlog returns a logger for WithLogger that hands its lines to logger.
func toSlog(logger *slog.Logger) hclog.Logger {
	bridge := hclog.NewInterceptLogger(&hclog.LoggerOptions{Output: io.Discard, Level: hclog.Debug})
	bridge.RegisterSink(slogSink{logger})
	return bridge
}

type slogSink struct{ logger *slog.Logger }

func (s slogSink) Accept(_ string, level hclog.Level, message string, args ...any) {
	// The levels are in the same order, 1 apart in hclog and 4 apart in slog.
	s.logger.Log(context.Background(), slog.Level(4*(level-hclog.Info)), message, args...)
}

// A node logs to log/slog through a small bridge, which keeps levels and attributes.
func ExampleWithLogger_slog() {
	withoutTimes := func(_ []string, attr slog.Attr) slog.Attr {
		if attr.Key == slog.TimeKey || attr.Key == "reserved_until" {
			return slog.Attr{}
		}
		return attr
	}
	logged, output := io.Pipe() // in your program, os.Stderr
	logger := slog.New(slog.NewJSONHandler(output, &slog.HandlerOptions{ReplaceAttr: withoutTimes}))

	n, err := node.New(context.Background(), memstore.New(), // in your program, node.Join
		node.WithLogger(toSlog(logger)), node.WithName("api-1"), node.WithWorkers(7, 7))
	if err != nil {
		log.Fatal(err)
	}
	defer n.Close()

	defer logged.Close()
	for lines := bufio.NewScanner(logged); lines.Scan(); {
		if strings.Contains(lines.Text(), `"worker":7`) {
			fmt.Println(lines.Text())
			break
		}
	}
	// Output:
	// {"level":"INFO","msg":"claimed a worker ID","cluster":"default","name":"api-1","worker":7}
}
