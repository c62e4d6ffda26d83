package daemon

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/moby/sys/mountinfo"
)

// checkMounted refuses a state directory in a container's own layer. No other container shares that, and it dies with this one.
func checkMounted(directory string) error {
	path, err := filepath.Abs(directory)
	if err != nil {
		return err
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if mounted, _ := mountinfo.Mounted(path); mounted { // a part that does not exist yet is no mount
			return nil
		}
	}
	return fmt.Errorf("--standalone keeps its state in %s, which is no mount, so a second or a new container would repeat IDs; "+
		"add -v sfnode:%[1]s to docker run, and give every container the same volume", directory)
}

// addressFile is where the image's health check, which cannot see the daemon's flags, finds its URL.
// The host name keeps containers apart that share the directory.
func addressFile() string {
	host, _ := os.Hostname()
	return filepath.Join(os.TempDir(), "sfnode-"+host+".url")
}

func (l *listeners) announce() error {
	return os.WriteFile(addressFile(), []byte(l.url("http", l.open[0])), 0o644) //nolint:gosec // docker exec may be another user
}

// Announced returns the URL of the daemon in this container, or "" if none has listened.
func Announced() string {
	url, _ := os.ReadFile(addressFile())
	return string(url)
}
