package redis

import (
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// The servers of the other tests are too old for the lrm policies of Redis 8.6.
func TestOnlyPoliciesThatSpareOurKeysPass(t *testing.T) {
	client := redis.NewClient(&redis.Options{})
	defer client.Close()
	for policy, safe := range map[string]bool{"noeviction": true, "volatile-lrm": true, "allkeys-lrm": false, "": false} {
		asked := askSettings(t.Context(), client.Pipeline())
		for _, setting := range asked {
			setting.reply.SetVal(map[string]string{setting.name: setting.safe, "maxmemory-policy": policy})
		}
		require.Equal(t, safe, asked.check(&server{client: client}) == nil, policy)
	}
}
