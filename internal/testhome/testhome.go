// Package testhome keeps tests out of the user's state directory. A test binary
// that imports it gets a new $XDG_STATE_HOME. Ports are used again, so in a
// shared directory a new server would look like an old one that lost its data.
package testhome

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
)

const variable = "XDG_STATE_HOME"

var (
	root  = newRoot()
	homes atomic.Int64
)

// newRoot prefers the folder of a binary that the go command built, which that command removes.
func newRoot() string {
	parent := filepath.Dir(os.Args[0])
	if !strings.Contains(parent, "go-build") || !strings.HasSuffix(os.Args[0], ".test") {
		parent = os.TempDir()
	}
	dir := filepath.Join(parent, "sfnode-state-"+rand.Text())
	if err := os.Setenv(variable, dir); err != nil {
		panic(err)
	}
	return dir
}

// Fresh returns a setting for a child's environment that makes it a host with no past.
func Fresh() string {
	return variable + "=" + filepath.Join(root, strconv.FormatInt(homes.Add(1), 10))
}
