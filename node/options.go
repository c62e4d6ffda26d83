package node

import (
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/coordinator"
	"github.com/sfnode/sfnode/internal/asynclog"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/zkclient"
	"github.com/sfnode/sfnode/snowflake"
)

// Option changes a default of [Join], [JoinContext] or [New].
type Option func(*config)

type config struct {
	cluster        string
	name           string
	address        string
	expected       cluster.Expectation
	pinned         *int
	refuseRollback bool
	stateDir       string
	noJournal      bool
	minReservation time.Duration
	outageBudget   time.Duration
	maxClockSkew   time.Duration
	clock          Clock
	log            asynclog.Logger
	zooKeeper      coordinator.Config
}

// WithCluster names the cluster, "default" unless set. IDs are unique within a
// cluster; two clusters with overlapping worker ranges issue the same IDs.
func WithCluster(name string) Option { return func(c *config) { c.cluster = name } }

// WithName names the node, which is the host name unless set. A node refuses to
// start behind the last time recorded under its name. A name is any text of up
// to 255 bytes, and nodes may share one.
func WithName(name string) Option { return func(c *config) { c.name = name } }

// WithAddress records where the node can be reached, for operators to read.
func WithAddress(address string) Option { return func(c *config) { c.address = address } }

// WithLogger sets the logger of the node and its ZooKeeper client, which are otherwise silent.
// A logger that blocks holds up nothing: 256 lines wait for it, and later ones are dropped.
func WithLogger(logger hclog.Logger) Option { return func(c *config) { c.log = asynclog.New(logger) } }

// WithLayout sets the layout of a new cluster, and insists on it in an existing
// one. Without it a node takes the stored layout, or [snowflake.Twitter].
func WithLayout(layout snowflake.Layout) Option {
	return func(c *config) { c.expected.Layout = &layout }
}

// WithWorkers sets the worker IDs of a new cluster, both ends included, and
// insists on them in an existing one. Without it a node takes the stored range,
// or all that the layout has.
func WithWorkers(first, last int) Option {
	return func(c *config) { c.expected.Workers = &cluster.Range{First: first, Last: last} }
}

// WithWorkerID pins the worker ID, for fleets that assign their own. It is still
// claimed through the store, so a clash is [ErrWorkerTaken] and never a duplicate.
func WithWorkerID(worker int) Option { return func(c *config) { c.pinned = &worker } }

// WithRefuseRollback keeps the time in IDs on the wall clock. When that steps
// back by more than 20 ms, calls fail with [ErrClockBehind] until it has caught
// up. Without it a node absorbs the step, and runs ahead of the wall clock.
func WithRefuseRollback() Option { return func(c *config) { c.refuseRollback = true } }

// WithNoCreate refuses to create the cluster, so that a wrong address or a
// wiped store cannot start a second one. A node that has joined still puts back
// a cluster that its store loses, fenced and with the same settings.
func WithNoCreate() Option { return func(c *config) { c.expected.NoCreate = true } }

// WithAllowOverlap creates the cluster even if another cluster, Leaf or CosId in
// the same store uses its worker IDs. The two can then issue the same IDs.
func WithAllowOverlap() Option { return func(c *config) { c.expected.AllowOverlap = true } }

// WithOutageBudget sets how far ahead a settled node reserves time: from 1 s to
// 24 h, and 10 min unless set. It is how long the node outlasts its store, and
// how long its worker ID stays taken after a crash.
func WithOutageBudget(budget time.Duration) Option {
	return func(c *config) { c.outageBudget = budget }
}

// WithMinReservation sets how far ahead a node that has just started reserves
// time: from 30 s, which is the default, to the outage budget. It is how long a
// young node outlasts its store, and how long each crash ties up a worker ID.
func WithMinReservation(least time.Duration) Option {
	return func(c *config) { c.minReservation = least }
}

// WithMaxClockSkew sets how far the clock may be from the store's, at joining
// and before a forward step is followed. It is 10 s unless set; 0 turns the check off.
// The check cannot run on a store with no clock, such as etcd.
func WithMaxClockSkew(skew time.Duration) Option { return func(c *config) { c.maxClockSkew = skew } }

// WithStateDir sets where the node keeps its journal: $XDG_STATE_HOME/sfnode or
// ~/.local/state/sfnode unless set. Any number of nodes and clusters may share it.
func WithStateDir(dir string) Option { return func(c *config) { c.stateDir = dir } }

// WithoutJournal keeps no journal. The node then cannot restart while its store
// is down, nor tell after a restart that the store has lost data.
func WithoutJournal() Option { return func(c *config) { c.noJournal = true } }

// WithClock replaces the system clock. The node's reservation is then not handed over to its next start.
func WithClock(clock Clock) Option { return func(c *config) { c.clock = clock } }

// WithZKAuth gives ZooKeeper credentials as digest:user:password, or as
// sasl:user:password for DIGEST-MD5. Only that user can change a cluster that the
// node creates. An existing cluster keeps its ACL, which `sfnode cluster acl` sets.
func WithZKAuth(credentials string) Option { return func(c *config) { c.zooKeeper.Auth = credentials } }

// WithZKKerberos logs in to ZooKeeper with a login from kerberos.New.
func WithZKKerberos(login zkclient.Kerberos) Option {
	return func(c *config) { c.zooKeeper.Kerberos = login }
}

// WithZKTLS connects to ZooKeeper over TLS; set Certificates for mutual TLS.
func WithZKTLS(tlsConfig *tls.Config) Option { return func(c *config) { c.zooKeeper.TLS = tlsConfig } }

// WithZKSessionTimeout sets how long a dead node stays listed as a member,
// 10 s unless set. Uniqueness does not depend on it.
func WithZKSessionTimeout(timeout time.Duration) Option {
	return func(c *config) { c.zooKeeper.SessionTimeout = timeout }
}

func newConfig(options []Option) (config, error) {
	c := config{
		cluster: "default", log: asynclog.New(nil),
		minReservation: cluster.DefaultMinReservation, outageBudget: cluster.DefaultOutageBudget, maxClockSkew: cluster.DefaultMaxClockSkew,
	}
	for _, option := range options {
		if option != nil {
			option(&c)
		}
	}
	c.zooKeeper.Logger = c.log
	if c.clock == nil {
		c.clock = &systemClock{start: time.Now()}
	}
	if c.name == "" {
		var err error
		if c.name, err = os.Hostname(); err != nil {
			return config{}, fmt.Errorf("%w: the node has no name, and the host name is unknown: %w", ErrRefused, err)
		}
	}
	if err := c.check(); err != nil {
		return config{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return c, nil
}

func (c *config) check() error {
	problems := []error{
		cluster.CheckName("cluster name", c.cluster),
		cluster.CheckName("node name", c.name),
		cluster.CheckTiming(c.outageBudget, c.maxClockSkew),
	}
	// The default is simply cut to a shorter budget.
	if least := c.minReservation; least != cluster.DefaultMinReservation && (least < cluster.DefaultMinReservation || least > c.outageBudget) {
		problems = append(problems, fmt.Errorf("the minimum reservation is %v; want 30s to the outage budget, which is %v", least, c.outageBudget))
	}
	if c.address != "" {
		problems = append(problems, cluster.CheckName("node address", c.address))
	}
	if c.expected.Layout != nil {
		problems = append(problems, checkLayout(*c.expected.Layout, c.clock.Wall()))
	}
	return errors.Join(problems...)
}

// checkLayout refuses a layout that cannot stamp the present.
func checkLayout(layout snowflake.Layout, now time.Time) error {
	_, err := layout.MinID(now)
	return err
}
