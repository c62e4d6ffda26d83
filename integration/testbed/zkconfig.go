package testbed

import (
	"errors"
	"os"
	"path"
	"slices"
)

// Backend says how ZooKeeper servers run.
type Backend int

// The back ends.
const (
	AnyBackend Backend = iota // what the machine has; given both, a process for one server and containers for an ensemble
	Local                     // a process from the distribution's package
	Docker                    // a container, through testcontainers-go
)

// ZKConfig describes a ZooKeeper server. The zero value is a server with a tick
// of 100 ms that grants sessions of 1 s to 60 s to any number of connections.
type ZKConfig struct {
	Backend    Backend
	Settings   []string // lines of zoo.cfg without spaces, which override the defaults: "maxClientCnxns=2"
	Properties []string // JVM system properties: "zookeeper.sessionRequireClientSASLAuth=true"
	TLS        TLSMode  // adds TLSAddr, except on 3.4; Addr stays plain
	Seed       []Znode  // what a new or wiped server holds
}

// zkSpec is what a back end needs to know of one server.
type zkSpec struct {
	ZKConfig
	dir            string // private to this server
	client, secure port
	certs          *Certs
	id             int      // from 1
	peers          []string // the server.N lines of its ensemble, if any
}

// Names of the files that a server starts with, relative to its directory.
const (
	snapshotFile   = "data/version-2/snapshot.0"
	keyStoreFile   = "conf/keystore.pem"
	trustStoreFile = "conf/truststore.pem"
)

// settings returns zoo.cfg, but for the data directory and the client port,
// for a server that finds its files under root.
func (s *zkSpec) settings(root, securePort string) []string {
	lines := []string{
		"tickTime=100", "initLimit=200", "syncLimit=30",
		"minSessionTimeout=1000", "maxSessionTimeout=60000",
		"maxClientCnxns=0", "clientPortListenBacklog=2048",
		"admin.enableServer=false", "4lw.commands.whitelist=*",
	}
	if s.TLS != NoTLS && !ZKBefore("3.5") {
		clientAuth := "none"
		if s.TLS == MutualTLS {
			clientAuth = "need"
		}
		lines = append(lines,
			"serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory",
			"secureClientPort="+securePort,
			"ssl.keyStore.location="+path.Join(root, keyStoreFile),
			"ssl.trustStore.location="+path.Join(root, trustStoreFile),
			"ssl.clientAuth="+clientAuth,
		)
	}
	return append(lines, s.Settings...)
}

// jvmFlags favour a quick start and a small footprint over peak speed.
func (s *zkSpec) jvmFlags() []string {
	flags := []string{
		"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Djava.net.preferIPv4Stack=true",
		"-Dzookeeper.preAllocSize=1024", // KiB of transaction log
		"-Dzookeeper.jmx.log4j.disable=true",
		// Left alone, a server that finds no quorum backs off for up to a minute.
		"-Dzookeeper.fastleader.maxNotificationInterval=1000",
	}
	for _, property := range s.Properties {
		flags = append(flags, "-D"+property)
	}
	return flags
}

// files returns what a new server finds in its directory.
func (s *zkSpec) files() (map[string][]byte, error) {
	files := map[string][]byte{}
	if len(s.Seed) > 0 {
		encoded, err := snapshot(s.Seed)
		if err != nil {
			return nil, err
		}
		files[snapshotFile] = encoded
	}
	if s.certs != nil {
		key, keyErr := os.ReadFile(s.certs.ServerKeyFile)
		cert, certErr := os.ReadFile(s.certs.ServerCertFile)
		ca, caErr := os.ReadFile(s.certs.CAFile)
		if err := errors.Join(keyErr, certErr, caErr); err != nil {
			return nil, err
		}
		files[keyStoreFile], files[trustStoreFile] = slices.Concat(key, cert), ca
	}
	return files, nil
}
