package backend

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/storeurl"
	"github.com/sfnode/sfnode/segment"
)

// Inspection is a Backend for a command that must change nothing. Opening it
// creates no directory, and starts nothing that writes in the background.
type Inspection struct {
	// Backend has no Segments. It has Leases unless they would be in a directory that is absent or unused.
	*Backend
	// Servers has each URL once.
	Servers []InspectedServer
	// Counters are the stores of the segment counters.
	Counters []segment.Store
}

// InspectedServer is the server behind one URL, and what is kept there.
type InspectedServer struct {
	storeurl.Server
	HasCluster, HasCounters bool
}

// Inspect is [Open] for an Inspection. It shows onTLS the settings of each kind of connection before their first use.
func Inspect(config Config, parts Parts, onTLS func(location string, settings *tls.Config)) (*Inspection, error) {
	b, err := Open(config, Parts{Leaf: parts.Leaf, Sequences: parts.Sequences}, hclog.NewNullLogger())
	if err != nil {
		return nil, err
	}
	i := &Inspection{Backend: b}
	if err := i.open(parts, onTLS); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return i, nil
}

func (i *Inspection) open(parts Parts, onTLS func(string, *tls.Config)) (err error) {
	config := i.config
	if config.UsesDirectory(parts) {
		if i.Directory, err = config.directory(); err != nil {
			return err
		}
	}
	if i.access.TLS != nil {
		onTLS("ZooKeeper", i.access.TLS)
	}
	counterURLs := config.SegmentURLs
	if !parts.Segments {
		counterURLs = nil
	}
	for _, url := range slices.Concat([]string{config.StoreURL}, counterURLs) {
		if _, open := i.byURL[url]; open || url == "" {
			continue
		}
		server, flag := InspectedServer{HasCluster: url == config.StoreURL}, "--segment-store"
		if server.HasCluster {
			flag = "--store"
		}
		// An unsafe Redis is one finding, and must not hide the others.
		stores, err := storeurl.Open(url, storeurl.Options{AcceptUnsafeRedis: true, OnTLS: onTLS})
		if err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
		server.Server, server.HasCounters = stores.Server, parts.Segments && (len(counterURLs) == 0 || slices.Contains(counterURLs, url))
		i.byURL[url], i.closers, i.Servers = stores, append(i.closers, stores.Close), append(i.Servers, server)
	}
	_, err = os.Stat(i.Directory)
	hasStore := !config.IsLocal() || i.Directory != "" && !errors.Is(err, fs.ErrNotExist)
	if hasStore {
		if err := i.openLeases(); err != nil {
			return err
		}
	}
	if parts.Segments && (hasStore || len(counterURLs) > 0) {
		i.Counters, err = i.openSegmentStores(counterURLs)
		return err
	}
	return nil
}
