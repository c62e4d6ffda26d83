// Package zkfacts tests what ZooKeeper and its Go client really do, and what
// sfnode does about it. docs/explanation/faults.md has the table.
package zkfacts
