package testbed

import (
	"os"
	"path/filepath"
)

// CondaDir returns where scripts/conda.sh has installed what scripts/conda.txt
// lists under name, such as "mysql". The programs are in its folder bin. The
// error is a *MissingError if they are not installed.
func CondaDir(name string) (string, error) {
	dir := cacheDir("conda", name)
	if _, err := os.Stat(filepath.Join(dir, "sfnode-packages")); err != nil {
		return "", &MissingError{What: name + " from conda-forge", Setup: "scripts/conda.sh, with micromamba,", From: FromConda}
	}
	return dir, nil
}
