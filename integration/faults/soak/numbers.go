package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/sfnode/sfnode/integration/faults/fleet"
	"github.com/sfnode/sfnode/integration/testbed"
)

// probeNumbers wants numbers from every daemon that has joined. As an operator
// would, it raises the counters when a daemon says that they are rewound.
func (t *trial) probeNumbers(ctx context.Context) error {
	for _, d := range t.daemons {
		if d.Probe(ctx) != nil {
			continue
		}
		err := d.ProbeNumbers(ctx)
		if refusal, is := errors.AsType[*fleet.Refusal](err); is && refusal.Code == "rewound" {
			raise := exec.CommandContext(ctx, t.binary, "segment", "raise", "--all", "--by", "100000000", "--force", //nolint:gosec // the binary under test
				"--zk", strings.Join(t.ensemble.Addrs(), ","), "--cluster", t.cluster)
			raise.Env = testbed.Environ()
			output, failure := raise.CombinedOutput()
			err = errors.Join(err, failure, errors.New(string(output)))
		}
		if err != nil {
			return fmt.Errorf("%s issues no numbers: %w", d.Name, err)
		}
	}
	return nil
}

func (t *trial) judgeNumbers() error {
	report := t.fleet.NumberReport()
	fmt.Fprintf(t.out, "%d numbers: %d duplicates\n", report.IDs, report.Duplicates)
	if err := report.Err(1); err != nil {
		return fmt.Errorf("numbers: %w", err)
	}
	return nil
}
