package java

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/snowflake"
)

const (
	starterArtifact = "sfnode-spring-boot-starter"
	// The clusters here have few worker IDs, so that MyBatis-Plus's own generator cannot pass for sfnode.
	firstWorker, lastWorker = 1020, 1023
	patientJoin             = "--sfnode.node.join-timeout=1m"
)

var buildShop = sync.OnceValues(func() (string, error) {
	r, err := buildRelease()
	if err != nil {
		return "", err
	}
	return r.buildOutside("testdata/shop", "compile", "dependency:build-classpath")
})

func TestStarter(t *testing.T) {
	t.Parallel()
	built(t)
	zk, url := smallCluster(t)
	systemJava(t).junit(t, "spring-boot-starter", starterArtifact, "-Dtest.zookeeper="+zk, "-Dtest.url="+url)
}

func TestSpringBootApplications(t *testing.T) {
	t.Parallel()
	dir, err := buildShop()
	fixture.Must(t, err)
	for _, c := range []struct {
		name, module string
		java         func(*testing.T) jdk
		source       string
		profile      string
	}{
		{"Boot2OnJava8WithANode", "boot2", java8, "node", "default"},
		{"Boot3WithDaemonsAndItsOwnSqlSessionFactory", "boot3", systemJava, "daemons", "own-factory"},
		{"Boot4WithANode", "boot4", systemJava, "node", "default"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			java := c.java(t)
			zk, url := smallCluster(t)
			property := map[string]string{"node": "--sfnode.zookeeper=" + zk, "daemons": "--sfnode.urls=" + url}[c.source]
			shop := startShop(t, java, filepath.Join(dir, c.module, "target"), property, patientJoin, "--spring.profiles.active="+c.profile)

			checkReceipt(t, shop)
			var health struct {
				Components map[string]struct {
					Status  string
					Details json.RawMessage
				}
			}
			getJSON(t, shop, "/actuator/health", &health)
			assert.Equal(t, "UP", health.Components["sfnode"].Status)
			assert.Contains(t, string(health.Components["sfnode"].Details), `"source":"`+c.source+`"`)
			assert.GreaterOrEqual(t, meter(t, shop, "sfnode.ids.taken"), 8.0)
			if c.source == "node" {
				assert.GreaterOrEqual(t, meter(t, shop, "sfnode.worker.id"), float64(firstWorker))
				assert.Positive(t, meter(t, shop, "sfnode.reservation.left"))
				assert.Positive(t, meter(t, shop, "sfnode.ready"))
			}

			require.NoError(t, shop.Signal(syscall.SIGTERM))
			_, err := shop.Wait(fixture.Context(t))
			require.NoError(t, err)
			last := regexp.MustCompile(`last ID (\d+)`).FindStringSubmatch(shop.Output())
			require.NotNil(t, last, "a bean got no ID at shutdown")
			checkID(t, last[1])
		})
	}
}

// Under Spring Cloud, a bean confines MyBatis-Plus's own generator. The starter leaves it in place, and says so.
func TestFirstStepOfTheMigrationFromMyBatisPlus(t *testing.T) {
	t.Parallel()
	dir, err := buildShop()
	fixture.Must(t, err)
	_, url := smallCluster(t)
	shop := startShop(t, systemJava(t), filepath.Join(dir, "boot2/target"), "--sfnode.urls="+url, "--spring.profiles.active=old-generator", "--old.worker=300")
	var sold receipt
	getJSON(t, shop, "/sell", &sold)
	for _, id := range []string{sold.Rows[len(sold.Rows)-1], sold.IDWorker} {
		assert.Equal(t, 300, decode(t, id).Worker)
	}
	assert.Contains(t, shop.Output(), "remove the application's own IdentifierGenerator")
}

// smallCluster starts ZooKeeper and one daemon, on the worker IDs from firstWorker to lastWorker.
func smallCluster(t *testing.T) (zk, url string) {
	t.Helper()
	return loneDaemon(t, "--workers", fmt.Sprintf("%d-%d", firstWorker, lastWorker))
}

func startShop(t *testing.T, java jdk, target string, args ...string) testbed.Daemon {
	t.Helper()
	classPath := append([]string{filepath.Join(target, "classes")}, filepath.SplitList(read(t, filepath.Join(target, "class-path.txt")))...)
	process := fixture.Process(t, java.command(classPath, append([]string{"shop.Shop"}, args...)...))
	ctx, cancel := context.WithTimeout(t.Context(), jvmPatience)
	defer cancel()
	port, err := process.WaitOutput(ctx, regexp.MustCompile(`(?s)Tomcat started on port\D*(\d+) .*Started Shop`))
	require.NoError(t, err)
	return testbed.Daemon{Process: process, URL: "http://127.0.0.1:" + port[1]}
}

// receipt is what the shop answers after a sale. It decodes only if the IDs come as JSON strings.
type receipt struct {
	Direct, IDWorker, Generator string
	Rows                        []string // JPA's, and then MyBatis-Plus's
	Coupon                      int
}

func checkReceipt(t *testing.T, shop testbed.Daemon) {
	t.Helper()
	var sold receipt
	getJSON(t, shop, "/sell", &sold)
	assert.Equal(t, 1, sold.Coupon, "a key without @SfnodeId")
	assert.Len(t, sold.Rows, 5)
	seen := map[string]bool{}
	for _, id := range append(sold.Rows, sold.Direct, sold.IDWorker, sold.Generator) {
		checkID(t, id)
		assert.False(t, seen[id], "%s came twice", id)
		seen[id] = true
	}
}

func checkID(t *testing.T, id string) {
	t.Helper()
	parts := decode(t, id)
	assert.WithinDuration(t, time.Now(), parts.Time, jvmPatience)
	assert.GreaterOrEqual(t, parts.Worker, firstWorker, "the worker of %s", id)
}

func decode(t *testing.T, text string) snowflake.Parts {
	t.Helper()
	id, err := snowflake.ParseID(text)
	require.NoError(t, err)
	parts, err := snowflake.Twitter().Decode(id)
	require.NoError(t, err)
	return parts
}

func meter(t *testing.T, shop testbed.Daemon, name string) float64 {
	t.Helper()
	var reply struct{ Measurements []struct{ Value float64 } }
	getJSON(t, shop, "/actuator/metrics/"+name, &reply)
	require.Len(t, reply.Measurements, 1)
	return reply.Measurements[0].Value
}

func getJSON(t *testing.T, shop testbed.Daemon, path string, into any) {
	t.Helper()
	body, err := shop.Get(fixture.Context(t), path)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal([]byte(body), into), body)
}
