//go:build !unix

package file

func inode(string) uint64 { return 0 }
