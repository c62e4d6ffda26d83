package testbed

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Chosen returns the version of a system, such as "zookeeper", that
// scripts/versions.sh has put in the place of the distribution's, or "".
func Chosen(system string) string {
	if version, ok := strings.CutPrefix(os.Getenv("SFNODE_TEST_SYSTEM"), system+"-"); ok {
		return version
	}
	return ""
}

// ZKBefore tells whether the tests run on a ZooKeeper older than version.
func ZKBefore(version string) bool {
	chosen := Chosen("zookeeper")
	return chosen != "" && slices.Compare(versionNumbers(chosen), versionNumbers(version)) < 0
}

// versionNumbers reads 3, 4, 14 from "3.4.14-4c25d48, built on 03/06/2019".
func versionNumbers(version string) []int {
	var numbers []int
	if end := strings.IndexAny(version, "-, \r\n"); end >= 0 {
		version = version[:end]
	}
	for part := range strings.SplitSeq(version, ".") {
		number, err := strconv.Atoi(part)
		if err != nil {
			break
		}
		numbers = append(numbers, number)
	}
	return numbers
}

// confirm checks the version that a running server reports against the chosen
// one, of which "8.4" covers 8.4.2, and notes it for the script's summary.
func confirm(system, reported string) error {
	want, got := versionNumbers(Chosen(system)), versionNumbers(reported)
	if len(want) == 0 || len(got) < len(want) || !slices.Equal(got[:len(want)], want) {
		return fmt.Errorf("the tests asked for %s %s, and the server says that it is %q", system, Chosen(system), reported)
	}
	file := os.Getenv("SFNODE_TEST_SERVERS")
	if file == "" {
		return nil
	}
	out, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, reported)
	return errors.Join(err, out.Close())
}

// cacheDir is where the scripts put what they fetch.
func cacheDir(parts ...string) string {
	cache := os.Getenv("XDG_CACHE_HOME")
	if cache == "" {
		cache = filepath.Join(os.Getenv("HOME"), ".cache")
	}
	return filepath.Join(cache, "sfnode", filepath.Join(parts...))
}
