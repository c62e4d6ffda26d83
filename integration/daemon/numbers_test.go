package daemon_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestNumbersAreServedByTheirDeclaredName(t *testing.T) {
	onEachStore(t, func(t *testing.T, s shell) {
		s = s.with("SFNODE_NUMBER=order=ORD{yyyyMMdd}-{n:3} ticket=T-{key}-{n}")
		s.fails("needs a named zone", "serve")
		// In this zone it is now about noon.
		hours := time.Now().UTC().Hour() - 12
		zone, err := time.LoadLocation(fmt.Sprintf("Etc/GMT%+d", hours))
		require.NoError(t, err)
		today := time.Now().In(zone).Format("20060102")
		d := s.serve(withRedis, "--number-zone", zone.String(), "--audit-log", "-")

		require.Equal(t, "ORD"+today+"-001", d.body("/v1/number/order"))
		require.JSONEq(t, `"ORD`+today+`-002"`, d.body("/v1/number/order", "User-Agent", "axios/1.7"))
		require.JSONEq(t, `{"ids":["T-a/\"b:-1","T-a/\"b:-2"]}`, d.body("/v1/number/ticket?count=2&key=a%2F%22b:"))
		require.Equal(t, `T-A/"B:-3`, d.redisCLI("LPOP", `number:ticket:A/"B:`))
		require.Equal(t, "ORD"+today+"-003\nORD"+today+"-004", d.redisCLI("LPOP", "number:order", "2"))
		d.awaitLog(`"mode":"number","name":"order","count":1,"numbers":\["ORD\d+-001"\]`)

		require.Contains(t, d.redisCLI("INCR", "number:order"), "take it with LPOP")
		d.await("/v1/number/typo", http.StatusNotFound, "--number")
		d.await("/v1/number/ticket", http.StatusBadRequest, "the key is")
		d.await("/v1/number/order?key=acme", http.StatusBadRequest, "no {key}")
		d.await("/v1/number/ticket?key=acme&count=1001", http.StatusBadRequest, "at most 1000")
		d.await("/v1/number/order?count=1000", http.StatusServiceUnavailable, "exhausted")

		require.InDelta(t, 0.02, d.metric(`sfnode_number_used_ratio{name="order"}`), 0.017)
		require.InDelta(t, 2, d.metric(`sfnode_number_keys{name="ticket"}`), 0)
		require.NotContains(t, d.body("/metrics"), "{n}")
		require.Regexp(t, `ord\d{8}-\{n@\d{8}\} .* number order\n.*-\{n\}" .* number ticket\n`, s.ok("segment", "list"))
	})
}

func TestBadDeclarationsOfNumbersStopTheStart(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.fails("want NAME=FORMAT", "serve", "--number", "ORD{n}")
	s.fails("no other number has", "serve", "--number", "a=A{n}", "--number", "a=B{n}")
	s.fails("one text for two keys", "serve", "--number", "a={key}{n}")
	s.fails("such as Asia/Shanghai", "serve", "--number", "a={yyyy}{n}", "--number-zone", "Shanghai")
	s.fails("turned off", "serve", "--number", "a={n}", "--no-segments")
}
