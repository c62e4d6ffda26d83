package logwriter

import "os"

// OpenFile opens a log for appending. It does not wait for the reader of a
// named pipe, and it ends a line that an earlier run left unfinished.
func OpenFile(path string) (*os.File, error) {
	info, statErr := os.Stat(path)
	if statErr == nil && info.Mode()&os.ModeNamedPipe != 0 {
		return os.OpenFile(path, os.O_RDWR, 0)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
	if err == nil && statErr == nil && info.Mode().IsRegular() && endsMidLine(path, info.Size()) {
		_, _ = file.WriteString("\n") // a full disk shows with the first line
	}
	return file, err
}

func endsMidLine(path string, size int64) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var last [1]byte
	_, err = file.ReadAt(last[:], size-1)
	return err == nil && last[0] != '\n'
}
