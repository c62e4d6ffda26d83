package java

import (
	"context"
	"fmt"
	neturl "net/url"
	"os/exec"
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
	database, err := neturl.Parse(fixture.Postgres(t, testbed.ServerConfig{}).URL())
	require.NoError(t, err)
	systemJava(t).junit(t, "spring-boot-starter", starterArtifact, "-Dtest.zookeeper="+zk, "-Dtest.url="+url,
		"-Dtest.jdbc=jdbc:postgresql://"+database.Host+database.Path+"?user="+database.User.Username())
}

// One JVM for each generation runs all the tests in testdata/shop.
func TestSpringBootApplications(t *testing.T) {
	t.Parallel()
	dir, err := buildShop()
	fixture.Must(t, err)
	for _, c := range []struct {
		name, module string
		java         func(*testing.T) jdk
		node         bool
	}{
		{"Boot2OnJava8WithANode", "boot2", java8, true},
		{"Boot3WithDaemons", "boot3", systemJava, false},
		{"Boot4WithANode", "boot4", systemJava, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			java, target := c.java(t), filepath.Join(dir, c.module, "target")
			zk, url := smallCluster(t, "--number", "order=ORD{yyyyMMdd}-{n:6}", "--number", "ticket=T-{key}-{n}", "--number-zone", "Asia/Shanghai")
			source := "-Dtest.zookeeper=" + zk
			if !c.node {
				source = "-Dtest.urls=" + url
				fixture.Output(t, fixture.Sfnode(t, "segment", "create", "bills", "--start", "1000", "--zk", zk))
			}
			classPath := append([]string{filepath.Join(target, "classes")}, filepath.SplitList(fixture.Read(t, filepath.Join(target, "class-path.txt")))...)
			printed := fixture.SlowOutput(t, java.command(classPath, source, "shop.Cases"))
			assert.Regexp(t, `[1-9]\d tests successful`, printed)
			assert.Contains(t, printed, "remove the application's own IdentifierGenerator")
			assert.Contains(t, printed, "sfnode_ids_taken_total")
			if c.node {
				metrics, err := testbed.Daemon{URL: url}.Get(fixture.Context(t), "/metrics")
				require.NoError(t, err)
				layout := regexp.MustCompile(`sfnode_worker_info\{layout="[^"]+",process="`).FindString(metrics)
				require.NotEmpty(t, layout)
				assert.Regexp(t, regexp.QuoteMeta(layout)+`\w+",worker="102\d",?\} 1`, printed, "the alert on shared worker IDs compares these labels")
				assert.Contains(t, printed, "sfnode_ready 1")
				assert.Contains(t, printed, "sfnode_reservation_left_seconds")
			}
		})
	}
}

// The build also runs the example's own test, which has the test profile. It makes the AOT code with no address.
func TestSpringExample(t *testing.T) {
	t.Parallel()
	java := systemJava(t)
	dir, err := built(t).buildOutside(root+"/examples/spring-boot", "compile", "spring-boot:process-aot", "package", "-DfailIfNoTests",
		"-DargLine="+quickStart[0], "-Dspring-boot.aot.jvmArguments=-Dsfnode.zookeeper= "+quickStart[0])
	fixture.Must(t, err)
	example := func(args ...string) *exec.Cmd {
		return java.command(nil, append(args, "-Dspring.aot.enabled=true", "-jar", filepath.Join(dir, "target/example-1.jar"))...)
	}
	ctx, cancel := context.WithTimeout(t.Context(), jvmPatience)
	defer cancel()
	const patient = "-Dsfnode.node.join-timeout=15m"

	zk, _ := smallCluster(t)
	printed := fixture.SlowOutput(t, example("-Dsfnode.zookeeper="+zk, patient))
	saved := regexp.MustCompile(`Saved order ORD\d{8}-000001 with the key (\d+)`).FindStringSubmatch(printed)
	require.NotNil(t, saved, printed)
	checkID(t, saved[1])

	// A training run for CDS joins nothing.
	assert.NotContains(t, fixture.SlowOutput(t, example("-Dsfnode.zookeeper=${ZOOKEEPER}", "-Dspring.context.exit=onRefresh")), "Saved")

	down := fixture.Proxy(t, zk)
	down.Cut()
	waiting := fixture.Process(t, example("-Dsfnode.zookeeper="+down.Addr(), patient))
	_, err = waiting.WaitOutput(ctx, regexp.MustCompile("ZooKeeper at "+down.Addr()))
	require.NoError(t, err)
	require.NoError(t, waiting.Signal(syscall.SIGTERM))
	_, err = waiting.Wait(ctx)
	require.NoError(t, err)

	packaged := fixture.Process(t, example("-Dspring.profiles.active=sfnode-local"))
	code, err := packaged.Wait(ctx)
	require.NoError(t, err)
	assert.Equal(t, 1, code)
	assert.Contains(t, packaged.Output(), "sfnode-local is only for")
}

// smallCluster starts ZooKeeper and one daemon, on the worker IDs from firstWorker to lastWorker.
func smallCluster(t *testing.T, flags ...string) (zk, url string) {
	t.Helper()
	return loneDaemon(t, append(flags, "--workers", fmt.Sprintf("%d-%d", firstWorker, lastWorker))...)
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
