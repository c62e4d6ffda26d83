// Package simulation holds only tests. They run the real node and lease code
// through seeded histories of faults, and check the guarantees after every
// call. See docs/explanation/proof.md.
package simulation
