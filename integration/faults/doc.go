// Package faults holds the tests that run real sfnode processes on a real
// three-server ensemble, under load, while things break. docs/explanation/faults.md lists them.
package faults
