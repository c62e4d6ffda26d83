package gate

import "time"

// The waits that every protocol keeps to.
const (
	// ReadTimeout is how long a client may take over one request.
	ReadTimeout = 10 * time.Second
	// WriteTimeout is how long one reply may take, from the request to its last byte.
	WriteTimeout = 30 * time.Second
	// LastRequestGrace is how long open connections get to send one more request at shutdown.
	LastRequestGrace = 500 * time.Millisecond
	// DrainTimeout is how long running requests then get to finish.
	DrainTimeout = 10 * time.Second
)
