package journal

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
)

// setOpenFileLock is F_OFD_SETLK. Unlike flock, it excludes the POSIX locks of
// Java. Unlike those, it belongs to one open file and not to the process.
const setOpenFileLock = 37

func openLocked(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.FcntlFlock(file.Fd(), setOpenFileLock, &syscall.Flock_t{Type: syscall.F_WRLCK}); err == nil {
		return file, nil
	}
	if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EACCES) {
		err = errBusy
	}
	return nil, errors.Join(err, file.Close())
}

// unlock does not rely on Close alone: a child that is being started shares the file for a moment.
func unlock(file *os.File) {
	_ = syscall.FcntlFlock(file.Fd(), setOpenFileLock, &syscall.Flock_t{Type: syscall.F_UNLCK})
	_ = file.Close()
}

func fileSystem(path string) uint32 {
	var system syscall.Statfs_t
	_ = syscall.Statfs(path, &system) // 0 is no known type
	return uint32(system.Type)        //nolint:gosec // types have 32 bits
}

// Origin names this boot and its clock, if a lock in folder excludes every process that can reach the file.
// ZFS and Btrfs are left out: a snapshot of theirs can pass for the original.
func Origin(folder string) (string, error) {
	const ext4, xfs, f2fs, tmpfs, proc = 0xef53, 0x58465342, 0xf2f52010, 0x01021994, 0x9fa0
	switch fileSystem(folder) {
	case ext4, xfs, f2fs, tmpfs:
	default:
		return "", errors.New("its file system is not ext4, XFS, F2FS or tmpfs, so a copy could pass for the original")
	}
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil || fileSystem(uptimePath) != proc {
		return "", errors.New("/proc does not show this boot's ID and clock")
	}
	offsets, err := os.ReadFile("/proc/self/timens_offsets")
	if errors.Is(err, fs.ErrNotExist) {
		err = nil // this kernel has no time namespaces
	}
	return strings.Join(strings.Fields(string(boot)+string(offsets)), " "), err
}

// fingerprint is what no copy and no other boot shares with this slot's files.
// The time of the last change is apart, because Java 8 sees only its seconds.
func (s *slot) fingerprint(content []byte) (digest string, changedMicro int64, ok bool) {
	var lock, entry syscall.Stat_t
	boot, err := Origin(s.entryPath())
	if errors.Join(err, syscall.Fstat(int(s.lock.Fd()), &lock), syscall.Lstat(s.entryPath(), &entry)) != nil {
		return "", 0, false
	}
	facts := fmt.Appendf(nil, "%s %d %d %d %d\n%s", boot, lock.Dev, lock.Ino, entry.Ino, entry.Mtim.Nano()/1000, content)
	return fmt.Sprintf("%x", sha256.Sum256(facts)), entry.Ctim.Nano() / 1000, true
}

func (s *slot) seal(content []byte) {
	if digest, changed, ok := s.fingerprint(content); ok {
		_, _ = s.lock.WriteAt(fmt.Appendf(nil, "%s %d 0 0\n", digest, changed), 0) // a torn seal hands over nothing
	}
}

func (s *slot) isSealed(content []byte) bool {
	var sealed, started string
	var sealedAt, process int64
	line, _ := io.ReadAll(io.NewSectionReader(s.lock, 0, 256))
	_, err := fmt.Sscanf(string(line), "%s %d %d %s\n", &sealed, &sealedAt, &process, &started)
	digest, changed, ok := s.fingerprint(content)
	return ok && err == nil && strings.HasSuffix(string(line), "\n") && sealed == digest &&
		(sealedAt == changed || sealedAt == changed-changed%1e6) && !isRunning(process, started)
}

// isRunning finds a Java holder whose application has read the lock's file, which drops a POSIX lock.
func isRunning(process int64, started string) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", process))
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	return len(fields) > 19 && fields[0] != "Z" && fields[19] == started
}
