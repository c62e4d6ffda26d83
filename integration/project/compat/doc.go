// Package compat holds today's code to the last release, which its tests build
// from the git history: the Go API, the flags, the routes, the metrics, and a
// cluster that both share during an upgrade.
package compat
