package callers

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

func TestJavaRedisClients(t *testing.T) {
	t.Parallel()
	o := call(t, java(t, "RedisCallers.java"))
	o.exact("Jedis", "Jedis batch", "Lettuce", "Lettuce batch", "Redisson")
	assert.Equal(t, []string{"1", "1"}, o.results["Redisson getAndIncrement"], "the docs say that it repeats an ID")
	o.refused("Redisson poll", "scripts are not supported")
	for _, spring := range []string{"Spring on Lettuce", "Spring on Jedis"} {
		o.exact(spring, spring+" batch")
		assert.Equal(t, []string{"UP"}, o.results[spring+" health"], spring)
		o.refused(spring+" RedisAtomicLong", "unknown command")
	}
	assert.Equal(t, []string{"UP"}, o.results["Spring reactive health"])
}

func TestJavaScriptClients(t *testing.T) {
	t.Parallel()
	o := call(t, javaScript(t))
	for _, client := range []string{"node-redis", "node-redis 4", "ioredis", "unnamed ioredis", "iovalkey"} {
		o.exact(client+" pop", client+" batch", client+" incr")
		assert.Equal(t, []string{"string", "number"}, o.results[client+" types"], client)
	}
	o.exact("unnamed node-redis pop", "unnamed node-redis batch")
	// These have asked their library for strings.
	o.exact("node-redis strings", "ioredis strings", "iovalkey strings", "unnamed ioredis strings")
	o.exact("axios ids", "axios id", "axios leaf", "fetch ids", "fetch text")
	o.rounded("unnamed node-redis incr", "fetch json")
}

func TestRedisPy(t *testing.T) {
	t.Parallel()
	o := call(t, python(t))
	for _, protocol := range []string{"RESP2", "RESP3"} {
		o.exact(protocol+" incr", protocol+" batch", protocol+" pipeline")
		o.refused(protocol+" transaction", "transactions are not supported")
	}
}

func TestTheProgramsHoldEveryCallThatTheDocsRecommend(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/*/*")
	require.NoError(t, err)
	var programs string
	for _, file := range files {
		programs += fixture.Read(t, file)
	}
	recommended, _, found := strings.Cut(fixture.Read(t, "../../docs/how-to/callers.md"), "## Unsafe calls")
	require.True(t, found)
	cells := regexp.MustCompile("\\| `([^`]*\\([^`]*)`").FindAllStringSubmatch(recommended, -1)
	require.NotEmpty(t, cells)
	for _, cell := range cells {
		assert.True(t, strings.Contains(programs, cell[1]), "no program runs %s", cell[1])
	}
}
