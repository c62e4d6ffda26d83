package daemon

import (
	"errors"
	"fmt"
	"time"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/credentials"
	"github.com/sfnode/sfnode/internal/cluster"
)

// Config is all that a daemon is told by its flags, variables and files.
type Config struct {
	Backend backend.Config
	Node    Node
	Network Network
	Numbers Numbers
	// Standalone allows listening beyond loopback with no shared store.
	Standalone, NoSnowflake, NoSegments bool
	// InImage says that the daemon runs in a container, from sfnode's image.
	InImage bool
	// AuditLog is a path, or - for standard output.
	AuditLog string
	Version  string
}

// Node says how the daemon joins its cluster.
type Node struct {
	Settings                                   backend.ClusterSettings
	Name, WorkerID, ClockRollback              string
	OutageBudget, MinReservation, MaxClockSkew time.Duration
}

// Network says how callers reach the daemon.
type Network struct {
	HTTP, Redis    string
	TLS            credentials.TLS
	Token          credentials.Secret
	MaxConnections int
	IdleTimeout    time.Duration
	LeafKeys       bool
}

func (c Config) validate() error {
	switch nameErr := cluster.CheckName("cluster name", c.Backend.Cluster); {
	case nameErr != nil:
		return nameErr
	case c.Standalone && !c.Backend.IsLocal():
		return errors.New("--standalone means no shared store, but one is given; drop one of the two")
	case c.NoSnowflake && c.NoSegments:
		return errors.New("both Snowflake and segment IDs are turned off, by flags or by --leaf-config; turn one on")
	case c.Network.MaxConnections < 1 || c.Network.IdleTimeout < time.Second:
		return fmt.Errorf("--max-connections is %d and --idle-timeout is %v; want at least 1 and 1s", c.Network.MaxConnections, c.Network.IdleTimeout)
	case !c.NoSnowflake && c.Node.ClockRollback != "absorb" && c.Node.ClockRollback != "refuse":
		return fmt.Errorf("--clock-rollback is %q; want absorb or refuse", c.Node.ClockRollback)
	case c.InImage && c.Standalone && c.Backend.UsesDirectory(c.Parts()):
		return checkMounted(c.Backend.DataDir)
	}
	return nil
}

// Parts says which stores a daemon opens.
func (c Config) Parts() backend.Parts {
	return backend.Parts{Leases: !c.NoSnowflake || c.mustFindCluster(), Leaf: !c.NoSnowflake, Segments: !c.NoSegments, Sequences: c.Backend.ZooKeeper.Given()}
}

// mustFindCluster is true for a daemon that joins no cluster, but whose counters lie below one that it may not create.
func (c Config) mustFindCluster() bool {
	return c.NoSnowflake && c.Backend.NoCreate && c.Backend.ZooKeeper.Given() && len(c.Backend.SegmentURLs) == 0
}
