package nodeprom_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/sfnode/sfnode/internal/memstore"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/node/nodeprom"
)

func Example() {
	n, err := node.New(context.Background(), memstore.New(), node.WithWorkers(7, 7)) // in your program, node.Join
	if err != nil {
		log.Fatal(err)
	}
	defer n.Close()

	ids := nodeprom.Count(n)
	registry := prometheus.NewRegistry()
	registry.MustRegister(nodeprom.NewCollector(n), ids)
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))

	if _, err := ids.Next(); err != nil {
		log.Print(err)
	}

	reply := httptest.NewRecorder()
	routes.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for _, line := range regexp.MustCompile(`(?m)^sfnode_(ids|ready|store_up|worker_id).*`).FindAllString(reply.Body.String(), -1) {
		fmt.Println(line)
	}
	// Output:
	// sfnode_ids_issued_total{client="embedded",mode="snowflake"} 1
	// sfnode_ready 1
	// sfnode_store_up 1
	// sfnode_worker_id 7
}
