package testbed

import "fmt"

// Source is where something that the tests need comes from.
type Source int

// The sources.
const (
	FromPackages Source = iota // the distribution's packages
	FromDocker                 // the engine or an image
	FromConda                  // conda-forge, through micromamba
	FromMaven                  // Maven Central
	FromHistory                // the repository's earlier commits
	FromNPM                    // the npm registry, with Node.js
	FromPyPI                   // PyPI, with Python and pip
)

// String is the source's name in $SFNODE_TEST_STRICT.
func (s Source) String() string {
	return [...]string{"packages", "docker", "conda", "maven", "history", "npm", "pypi"}[s]
}

// MissingError says that this machine lacks something that a test needs.
type MissingError struct {
	What  string // what was not found
	Setup string // the command that provides it
	From  Source
}

func (e *MissingError) Error() string {
	return fmt.Sprintf("%s is missing; %s sets it up", e.What, e.Setup)
}

func missing(what string) error {
	return &MissingError{What: what, Setup: "scripts/test.sh"}
}
