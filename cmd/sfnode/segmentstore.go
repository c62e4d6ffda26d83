package main

import (
	"fmt"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/pflag"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/internal/storeurl"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/store/file"
	zkstore "github.com/sfnode/sfnode/store/zk"
)

// segmentFlags say where segment counters are kept, and how they are drawn on.
type segmentFlags struct {
	urls    []string
	strict  bool
	maxStep decimal
}

func (s *segmentFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&s.urls, "segment-store", nil,
		"keep segment counters at this mysql://, postgres://, redis:// or etcd:// `URL`; repeat it to interleave (default: with the cluster)")
	refuseEmpty(flags, "segment-store")
}

func (s *segmentFlags) registerTuning(flags *pflag.FlagSet) {
	flags.BoolVar(&s.strict, "segment-strict", false, "buffer no segment IDs: one write to the store for each request, in order across all nodes")
	flags.Var(&s.maxStep, "segment-max-step", "the most segment IDs that demand may make a node fetch at a time (default 10000000)")
}

func (s *segmentFlags) open(held *resources, store *storeFlags, log hclog.Logger) (service.Segments, error) {
	stores, err := s.openStores(held, store, log)
	if err != nil {
		return service.Segments{}, err
	}
	options := []segment.Option{segment.WithLogger(log)}
	if s.strict {
		options = append(options, segment.WithStrict())
	}
	if s.maxStep != 0 {
		options = append(options, segment.WithMaxStep(int64(s.maxStep)))
	}
	source, err := segment.New(stores, options...)
	if err != nil {
		return service.Segments{}, err
	}
	held.add(source.Close)
	return service.Segments{Source: source, Stores: stores}, nil
}

func (s *segmentFlags) openStores(held *resources, store *storeFlags, log hclog.Logger) ([]segment.Store, error) {
	if err := store.check(); err != nil {
		return nil, err
	}
	flag, urls := "--segment-store", s.urls
	if len(urls) == 0 && store.url == "" {
		counters, err := store.openOwnCounters(held, log)
		return []segment.Store{counters}, err
	}
	if len(urls) == 0 {
		flag, urls = "--store", []string{store.url}
	}
	var stores []segment.Store
	for _, url := range urls {
		counters, closeCounters, err := storeurl.OpenCounters(url, store.urlOptions(log))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		held.add(closeCounters)
		stores = append(stores, counters)
	}
	return stores, nil
}

// openOwnCounters opens the counters in ZooKeeper or, without it, in the data directory.
func (s *storeFlags) openOwnCounters(held *resources, log hclog.Logger) (segment.Store, error) {
	if s.isLocal() {
		directory, err := s.directory()
		if err != nil {
			return nil, err
		}
		return file.OpenCounters(directory, s.cluster)
	}
	config, err := s.zooKeeper.config(log)
	if err != nil {
		return nil, err
	}
	counters, err := zkstore.OpenCounters(s.zooKeeper.addresses, s.cluster, zkstore.Config(config))
	if err != nil {
		return nil, err
	}
	held.add(counters.Close)
	return counters, nil
}
