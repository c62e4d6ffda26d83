//go:build !unix

package gate

// Affordable returns wanted, as this system has no limit on open files.
func Affordable(wanted int) int { return wanted }
