package doctor

import (
	"fmt"
	"syscall"
)

func mayWrite(path string) error {
	const writing = 2 // W_OK
	if err := syscall.Access(path, writing); err != nil {
		return fmt.Errorf("cannot write to %s: %w", path, err)
	}
	return nil
}

// fileSystemOf knows the common file systems by their numbers in statfs(2).
func fileSystemOf(path string) (kind string, lasts bool, err error) {
	var info syscall.Statfs_t
	if err := syscall.Statfs(path, &info); err != nil {
		return "", false, err
	}
	lasting := map[uint32]string{0xef53: "ext4", 0x58465342: "XFS", 0x9123683e: "Btrfs", 0x2fc12fc1: "ZFS", 0xf2f52010: "F2FS"}
	doubtful := map[uint32]string{
		0x01021994: "tmpfs", 0x858458f6: "ramfs", 0x794c7630: "an overlay, such as a container's own layer",
		0x6969: "NFS", 0xff534d42: "SMB", 0xfe534d42: "SMB",
	}
	number := uint32(info.Type)
	if kind, lasts = lasting[number]; lasts {
		return kind, true, nil
	}
	if kind, known := doubtful[number]; known {
		return kind, false, nil
	}
	return "", false, fmt.Errorf("its type is %#x", number)
}
