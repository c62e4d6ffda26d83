package protocol

// Skew is the margin that nodes assume between their clocks, for commands that must wait as long.
func (c Config) Skew() int64 { return c.skew() }

// FenceLength is how long a node would fence its cluster, for commands that do the same.
func (c Config) FenceLength() int64 { return c.fenceLength() }
