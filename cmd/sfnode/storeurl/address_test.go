package storeurl_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/cmd/sfnode/storeurl"
)

func TestAddressIsOneForEachStore(t *testing.T) {
	type addressed interface{ Address() string }
	groups := [][]string{
		{"postgres://a:x@LOCALHOST/ids", "postgresql://b@localhost:5432/ids"},
		{"postgres://localhost/ids?search_path=shop"}, {"postgres://localhost/IDS"}, {"mysql://localhost/ids"},
		{"etcd://localhost:1,127.0.0.1:2", "etcd://127.0.0.1:2,LOCALHOST:1"}, {"etcd://localhost:1,127.0.0.1:2?prefix=/other/"},
		{"redis://localhost", "rediss://:x@LOCALHOST:6379/0"}, {"redis://localhost/1"}, {"redis://localhost?prefix=other:"},
	}
	leases, counters := map[string]bool{}, map[string]bool{}
	for i, urls := range groups {
		for _, url := range urls {
			stores, err := storeurl.Open(url, storeurl.Options{})
			require.NoError(t, err)
			leases[stores.Leases.(addressed).Address()], counters[stores.Counters.(addressed).Address()] = true, true
			require.NoError(t, stores.Close())
			require.Len(t, leases, i+1, url)
			require.Len(t, counters, i+1, url)
		}
	}
	require.NotContains(t, leases, "")
}
