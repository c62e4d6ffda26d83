package testbed

import (
	"context"
	"errors"
	"time"

	"github.com/go-zookeeper/zk"
)

// Divergent configures an ensemble for [Ensemble.WipeMajority]. A stalled server must not bring an election, and so another epoch.
func Divergent() ZKConfig {
	return ZKConfig{Backend: Local, Settings: []string{"syncLimit=600"}, Properties: []string{"zookeeper.forceSync=no"}}
}

// Lengthen makes count writes, so that the ensemble's history is longer than the one that follows [Ensemble.WipeMajority].
func (e *Ensemble) Lengthen(ctx context.Context, count int) error {
	conn, err := ConnectZK(ctx, time.Minute, e.Addrs()...)
	if err != nil {
		return err
	}
	defer conn.Close()
	for ; count > 0 && err == nil; count-- {
		_, err = conn.Create("/filler-", nil, zk.FlagSequence, zk.WorldACL(zk.PermAll))
	}
	return err
}

// WipeMajority kills all servers, and starts two of them empty. It returns the third, which is down.
// Started again, that one cuts its log back to the new leader's length, and serves what is left of the old tree.
// It needs a new ensemble, whose epoch the new leader has too, and [Ensemble.Lengthen] after the writes that are to be left.
func (e *Ensemble) WipeMajority(ctx context.Context) (odd *ZooKeeper, err error) {
	servers := e.Servers()
	odd = servers[0]
	if err := e.Kill(ctx); err != nil {
		return nil, err
	}
	err = e.site.each(func(z *ZooKeeper) error {
		if z == odd {
			return nil
		}
		return z.Wipe(ctx)
	})
	return odd, errors.Join(err, e.WaitQuorum(ctx))
}
