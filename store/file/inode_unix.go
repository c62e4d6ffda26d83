//go:build unix

package file

import "syscall"

// inode is 0 if it cannot be read.
func inode(path string) uint64 {
	var stat syscall.Stat_t
	if syscall.Stat(path, &stat) != nil {
		return 0
	}
	return stat.Ino
}
