// Package segments tests segment counters on real ZooKeeper servers.
package segments
