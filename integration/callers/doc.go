// Package callers runs other projects' Redis and HTTP clients against a real daemon.
//
// Each program in testdata reads the daemon's addresses from CALLER_ variables,
// and prints a name, a tab and a result on each line.
package callers
