// Package zkcounters keeps counters in ZooKeeper, each as JSON in a child of one
// znode. It serves segment counters, and the records of segments and sequences.
package zkcounters

import (
	"context"
	"errors"
	"strings"

	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/pathname"
	"github.com/sfnode/sfnode/internal/zkclient"
	"github.com/sfnode/sfnode/internal/zkpath"
)

// Counters is the children of one znode. It is safe for concurrent use.
type Counters struct {
	counterstore.Updater
	client    *zkclient.Client
	directory string
}

// In returns the counters in directory, which lacks the chroot.
func In(client *zkclient.Client, directory string) *Counters {
	c := &Counters{client: client, directory: client.Path(directory)}
	c.Updater = counterstore.InTurn(c.update)
	return c
}

// String names the counters' parent znode and the servers.
func (c *Counters) String() string {
	return c.directory + " on ZooKeeper " + strings.Join(c.client.Servers(), ",")
}

// Address says where the counters are, whatever the order and the letter case of the servers.
func (c *Counters) Address() string {
	return c.client.Address() + strings.TrimPrefix(c.directory, c.client.Path(""))
}

func (c *Counters) znode(name string) string { return c.directory + "/" + pathname.Escape(name) }

// ReportLoss tells the segment counters and the sequences of the cluster at key of a loss.
// It also tells the sequences outside all clusters, unless ZooKeeper forbids that.
func ReportLoss(ctx context.Context, client *zkclient.Client, key string, lostWriteMilli, nowMilli int64) error {
	report := func(directory string) error {
		return counterstore.ReportLoss(ctx, In(client, directory), lostWriteMilli, nowMilli)
	}
	if err := errors.Join(report(zkpath.Key(key)+"/"+zkpath.Segments), report(zkpath.Key(key)+"/"+zkpath.SequenceRecords)); err != nil {
		return err
	}
	if err := report(zkpath.OutsideRecords); failure.IsOutage(err) {
		return err
	}
	return nil
}
