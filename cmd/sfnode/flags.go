package main

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/daemon"
	"github.com/sfnode/sfnode/internal/cluster"
)

const defaultListen = "127.0.0.1:8080"

func addBackendFlags(flags *pflag.FlagSet, c *backend.Config) {
	z := &c.ZooKeeper
	flags.StringArrayVar(&z.Addresses, "zk", nil, "ZooKeeper ensemble, as `host:port,host:port[/chroot]`")
	// An empty SFNODE_ZK on many hosts would quietly give each its own state file, and duplicates.
	refuseEmpty(flags, "zk")
	flags.StringVar(&z.Auth.Value, "zk-auth", "", "ZooKeeper credentials, as `digest:user:password`, or sasl:user:password for SASL with DIGEST-MD5")
	flags.StringVar(&z.Auth.File, "zk-auth-file", "", "`file` that holds the ZooKeeper credentials")
	flags.BoolVar(&z.UseKerberos, "zk-kerberos", false, "log in to ZooKeeper with Kerberos, from the ticket cache unless there is a --zk-keytab (implied by the other Kerberos flags)")
	flags.StringVar(&z.Kerberos.Keytab, "zk-keytab", "", "Kerberos keytab `file`")
	flags.StringVar(&z.Kerberos.Principal, "zk-principal", "", "Kerberos `principal` to log in as (default: the only one in the keytab or the ticket cache)")
	flags.StringVar(&z.Kerberos.ServerPrincipal, "zk-server-principal", "", "Kerberos `principal` of the servers, in which _HOST is each one's name (default: zookeeper/_HOST)")
	flags.BoolVar(&z.TLS, "zk-tls", false, "connect to ZooKeeper over TLS (implied by the other --zk-tls flags)")
	flags.StringVar(&z.TLSFiles.CA, "zk-tls-ca", "", "PEM `file` of the authority to trust, in place of the system's")
	flags.StringVar(&z.TLSFiles.Cert, "zk-tls-cert", "", "PEM `file` of the client certificate, for mutual TLS")
	flags.StringVar(&z.TLSFiles.Key, "zk-tls-key", "", "PEM `file` of the client certificate's key")
	flags.StringVar(&z.TLSFiles.ServerName, "zk-tls-server-name", "", "`name` to expect in the servers' certificates, in place of their address")
	flags.DurationVar(&z.SessionTimeout, "zk-session-timeout", 10*time.Second, "ZooKeeper session timeout: how long a dead node stays listed as a member")
	flags.String("config", "", "YAML `file` whose keys are the flags of serve")
	flags.StringVar(&c.LeafConfig, "leaf-config", "", "Meituan Leaf's leaf.properties `file`, to replace Leaf or run beside it")
	flags.Var((*singleURL)(&c.StoreURL), "store", "keep the cluster at this etcd://, mysql://, postgres:// or redis:// `URL`, and not in ZooKeeper")
	flags.BoolVar(&c.AcceptUnsafeRedis, "accept-unsafe-redis", false, "allow a Redis that can lose writes; after such a loss, IDs can repeat")
	flags.StringVar(&c.Cluster, "cluster", "default", "`name` of the cluster, within which IDs are unique")
	flags.StringVar(&c.DataDir, "data-dir", "", "state `directory`: it holds the journal, and all state when there is no --zk or --store (default: sfnode in the user's state directory)")
	flags.BoolVar(&c.NoJournal, "no-journal", false, "keep no journal in the state directory, and read none")
	refuseEmpty(flags, "config", "leaf-config", "store")
}

func addSegmentStoreFlag(flags *pflag.FlagSet, c *backend.Config) {
	flags.StringArrayVar(&c.SegmentURLs, "segment-store", nil,
		"keep segment counters at this mysql://, postgres://, redis:// or etcd:// `URL` (default: the cluster's store);\n"+
			"repeat the flag to spread each counter over several stores")
	flags.BoolVar(&c.NoWitness, "no-witness", false,
		"keep no second record of each counter in the cluster's store;\nIDs can then repeat after --segment-store is restored from a backup")
	refuseEmpty(flags, "segment-store")
}

// addNoCreateFlag is for every command that would create the cluster on the way to something else.
func addNoCreateFlag(flags *pflag.FlagSet, c *backend.Config) {
	flags.BoolVar(&c.NoCreate, "no-create", false,
		"fail if the cluster does not exist, instead of creating it;\nif the store loses the cluster later, a running node still puts it back, with a fence")
	flags.BoolVar(&c.AllowOverlap, "allow-overlap", false,
		"create the cluster even if another cluster, Leaf or CosId in the store uses its worker IDs;\nthe two can then issue the same IDs")
}

func addClusterSettingsFlags(flags *pflag.FlagSet, s *backend.ClusterSettings) {
	flags.StringVar(&s.Layout, "layout", "", layoutHelp()+"\n(default: the cluster's, or twitter)")
	flags.StringVar(&s.Workers, "workers", "", "worker IDs to use, as `FIRST-LAST` (default: the cluster's, or all)")
}

func addNodeFlags(flags *pflag.FlagSet, n *daemon.Node) {
	addClusterSettingsFlags(flags, &n.Settings)
	flags.StringVar(&n.Name, "name", "", "this node's `name`, which it should keep across restarts (default: the host name)")
	flags.StringVar(&n.WorkerID, "worker-id", "", "pin the worker `ID`, so that it never changes: a number, DATACENTER:MACHINE, ordinal, ip[:INTERFACE] or mac[:INTERFACE]")
	flags.StringVar(&n.ClockRollback, "clock-rollback", "absorb",
		"what to do when the clock is set back: absorb (keep issuing), or refuse (stop until it has caught up)")
	flags.DurationVar(&n.MinReservation, "min-reservation", cluster.DefaultMinReservation,
		"how long a node that has just started keeps issuing while its store is down, from 30s to --outage-budget; "+
			"a crash blocks its worker ID for that long")
	flags.DurationVar(&n.OutageBudget, "outage-budget", cluster.DefaultOutageBudget,
		"the longest time that a node keeps issuing while its store is down; a node that started recently has less")
	flags.DurationVar(&n.MaxClockSkew, "max-clock-skew", cluster.DefaultMaxClockSkew, "how far this host's clock may be from the store's; 0 turns the check off")
	refuseEmpty(flags, "worker-id")
}

func addNetworkFlags(flags *pflag.FlagSet, n *daemon.Network) {
	flags.StringVar(&n.HTTP, "listen", defaultListen, "HTTP `address`")
	flags.StringVar(&n.Redis, "redis-listen", "", "also speak the Redis protocol on this `address`")
	flags.StringVar(&n.TLS.Cert, "tls-cert", "", "PEM `file` of the certificate; turns TLS on for HTTP and the Redis protocol")
	flags.StringVar(&n.TLS.Key, "tls-key", "", "PEM `file` of the certificate's key")
	flags.StringVar(&n.Token.Value, "token", "", "`secret` that callers must send, as a bearer token or a Redis password")
	flags.StringVar(&n.Token.File, "token-file", "", "`file` that holds the tokens, one on each line")
	flags.IntVar(&n.MaxConnections, "max-connections", 16384, "the most open connections, HTTP and Redis together; more are refused")
	flags.DurationVar(&n.IdleTimeout, "idle-timeout", 5*time.Minute, "close a connection that is idle for this long")
	flags.BoolVar(&n.LeafKeys, "leaf-keys", false,
		"on Leaf's route, if there is no counter order.item, use the counter order (default: on with --leaf-config)")
	refuseEmpty(flags, "tls-cert", "tls-key", "token", "token-file")
}

// singleURL refuses a second value, which a user may take for a failover or an interleaving.
type singleURL string

func (u *singleURL) String() string { return string(*u) }
func (u *singleURL) Type() string   { return "string" }

func (u *singleURL) Set(value string) error {
	if *u != "" {
		return errors.New("a cluster has one store; only --segment-store may be repeated")
	}
	*u = singleURL(value)
	return nil
}

// decimal is a flag in base 10. pflag's own would read the invoice number 000100 as octal, 64.
type decimal int64

func (d *decimal) String() string { return strconv.FormatInt(int64(*d), 10) }
func (*decimal) Type() string     { return "number" }

func (d *decimal) Set(text string) error {
	number, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return errors.New("want a whole decimal number below 2^63")
	}
	*d = decimal(number)
	return nil
}
