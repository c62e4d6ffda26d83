package testbed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Backup is a copy of a server's data directory. It lasts until that server's Close.
type Backup struct{ dir string }

// Backup kills the server, copies its data and starts it again. To wipe a
// server later, take a backup before its first write.
func (s *Server) Backup(ctx context.Context) (Backup, error) {
	if err := s.Kill(ctx); err != nil {
		return Backup{}, err
	}
	backup, err := takeBackup(ctx, s.path("data"), s.dir)
	return backup, errors.Join(err, s.Start(ctx))
}

// Restore kills the server and starts it on the data of a backup.
func (s *Server) Restore(ctx context.Context, backup Backup) error {
	if err := s.Kill(ctx); err != nil {
		return err
	}
	if err := copyTree(ctx, backup.dir, s.path("data")); err != nil {
		return err
	}
	return s.Start(ctx)
}

// Backup copies the snapshots and logs of a running server, which is frozen
// meanwhile. For a container the error is errors.ErrUnsupported.
func (z *ZooKeeper) Backup(ctx context.Context) (Backup, error) {
	local, ok := z.runner.(*localZK)
	if !ok {
		return Backup{}, fmt.Errorf("back up a container: %w", errors.ErrUnsupported)
	}
	if err := z.Freeze(ctx); err != nil {
		return Backup{}, err
	}
	backup, err := takeBackup(ctx, local.historyDir(), z.spec.dir)
	return backup, errors.Join(err, z.Thaw(ctx))
}

// Restore kills the server and starts it on the data of a backup.
func (z *ZooKeeper) Restore(ctx context.Context, backup Backup) error {
	if err := z.replaceData(ctx, backup); err != nil {
		return err
	}
	return z.Start(ctx)
}

func (z *ZooKeeper) replaceData(ctx context.Context, backup Backup) error {
	local, ok := z.runner.(*localZK)
	if !ok {
		return fmt.Errorf("restore a container: %w", errors.ErrUnsupported)
	}
	if err := z.Kill(ctx); err != nil {
		return err
	}
	return copyTree(ctx, backup.dir, local.historyDir())
}

// Backup is the leader's.
func (e *Ensemble) Backup(ctx context.Context) (Backup, error) {
	leader, err := e.Leader(ctx)
	if err != nil {
		return Backup{}, err
	}
	return leader.Backup(ctx)
}

// Restore kills all servers and starts each on the data of one backup.
func (e *Ensemble) Restore(ctx context.Context, backup Backup) error {
	if err := e.site.each(func(z *ZooKeeper) error { return z.replaceData(ctx, backup) }); err != nil {
		return err
	}
	return e.Start(ctx)
}

func takeBackup(ctx context.Context, data, parent string) (Backup, error) {
	dir, err := os.MkdirTemp(parent, "backup-")
	if err != nil {
		return Backup{}, err
	}
	backup := Backup{dir: filepath.Join(dir, "data")}
	return backup, copyTree(ctx, data, backup.dir)
}

// copyTree replaces to with a copy of from. Unlike os.CopyFS, cp keeps the
// owners and modes, on which PostgreSQL insists.
func copyTree(ctx context.Context, from, to string) error {
	if _, err := os.Stat(from); err != nil {
		return fmt.Errorf("no data to copy: %w", err)
	}
	if err := os.RemoveAll(to); err != nil {
		return err
	}
	if out, err := exec.CommandContext(ctx, "cp", "-Rp", from, to).CombinedOutput(); err != nil {
		return fmt.Errorf("copy %s: %w\n%s", from, err, out)
	}
	return nil
}
