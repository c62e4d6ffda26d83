// Package accidents tests what operators do by accident: a store that comes
// back empty, is restored or loses its records, and a mistyped cluster name.
// Real daemons are under load meanwhile, on every kind of store. docs/explanation/faults.md lists the tests.
package accidents
