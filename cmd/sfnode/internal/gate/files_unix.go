//go:build unix

package gate

import "syscall"

// spareFiles are kept for the stores and for spare connections, so that clients cannot starve the heartbeat.
const spareFiles = 128 + 2*maxSpares

// Affordable lowers wanted to the connections that the limit on open files leaves room for.
func Affordable(wanted int) int {
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		return wanted
	}
	most := int(min(files.Cur, 1<<30))
	return min(wanted, max(most-spareFiles, most/4))
}
