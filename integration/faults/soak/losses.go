package main

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/sfnode/sfnode/integration/testbed"
)

const (
	backupInterval = 30 * time.Second
	// A newer backup shows nodes that seem alive, and no newcomer would wait for the fence.
	minBackupAge = 5 * time.Second
)

// lossFault makes the ensemble lose data. A round strikes two daemons at most,
// so others are left to notice, as guarantee G6 requires.
type lossFault struct {
	name   string
	inject func(t *trial, ctx context.Context, pick int) error
}

func lossFaults() []lossFault {
	return []lossFault{{"wipe", (*trial).wipe}, {"restore", (*trial).restore}, {"delete the tree", (*trial).deleteTree}}
}

type backup struct {
	testbed.Backup
	taken time.Time
}

// backUp takes a backup if one is due. Containers cannot be backed up.
func (t *trial) backUp(ctx context.Context) error {
	if t.ensemble.Backend() == testbed.Docker || len(t.backups) > 0 && time.Since(t.backups[len(t.backups)-1].taken) < backupInterval {
		return nil
	}
	taken, err := t.ensemble.Backup(ctx)
	t.backups = append(t.backups, backup{taken, time.Now()})
	return err
}

// lose plays a round's loss, and demands that a daemon reports it.
func (t *trial) lose(ctx context.Context, r round) error {
	ctx, cancel := context.WithTimeout(ctx, recoveryLimit)
	defer cancel()
	before := t.lossReports()
	if err := r.loss.inject(t, ctx, r.pick); err != nil {
		return err
	}
	return testbed.Eventually(ctx, func() error {
		if t.lossReports() == before {
			return errors.New("no daemon has reported the loss")
		}
		return nil
	})
}

func (t *trial) lossReports() (count int) {
	for _, d := range t.daemons {
		count += strings.Count(d.Process.Output(), "the store lost data")
	}
	return count
}

func (t *trial) wipe(ctx context.Context, _ int) error {
	t.faults["wipe"]++
	return t.ensemble.Wipe(ctx)
}

// restore wipes instead if there is no backup that is old enough.
func (t *trial) restore(ctx context.Context, pick int) error {
	aged := t.backups
	for len(aged) > 0 && time.Since(aged[len(aged)-1].taken) < minBackupAge {
		aged = aged[:len(aged)-1]
	}
	if len(aged) == 0 {
		return t.wipe(ctx, pick)
	}
	t.faults["restore"]++
	return t.ensemble.Restore(ctx, aged[pick%len(aged)].Backup)
}

func (t *trial) deleteTree(ctx context.Context, _ int) error {
	t.faults["delete the tree"]++
	conn, err := testbed.ConnectZK(ctx, recoveryLimit, t.ensemble.Addrs()...)
	if err != nil {
		return err
	}
	defer conn.Close()
	return testbed.DeleteAll(conn, "/sfnode/"+t.cluster)
}
