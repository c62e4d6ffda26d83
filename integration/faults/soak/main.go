// Command soak draws IDs from real sfnode daemons on a real three-server
// ensemble under seeded random faults, and checks every one. Run it inside the
// module:
//
//	go run ./integration/faults/soak
//
// It exits non-zero on a duplicate, on too little traffic, and if a daemon dies
// or does not recover.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/sfnode/sfnode/integration/testbed"
)

type options struct {
	ids     int64
	seed    uint64
	timeout time.Duration
	budget  time.Duration
	batch   int
	binary  string
	local   bool
}

func main() {
	var o options
	flags := flag.NewFlagSet("soak", flag.ExitOnError)
	flags.Int64Var(&o.ids, "ids", 1_000_000_000, "how many IDs to draw, at least")
	flags.Uint64Var(&o.seed, "seed", uint64(rand.Uint32()), "picks the faults and their lengths; random unless set")
	flags.DurationVar(&o.timeout, "timeout", time.Hour, "fail if the IDs take longer than this")
	flags.DurationVar(&o.budget, "budget", 2*time.Second, "the daemons' outage budget, 1s to 30s; a fault lasts 0.25 to 2.25 times that")
	flags.IntVar(&o.batch, "batch", 20_000, "IDs a request, 1 to 100000; each daemon gets up to 50 requests a second")
	flags.StringVar(&o.binary, "sfnode", "", "the `binary` to test (default: build it)")
	flags.BoolVar(&o.local, "local", false, "run ZooKeeper as local processes even if there is Docker")
	_ = flags.Parse(os.Args[1:]) // exits on an error
	if flags.NArg() > 0 || o.ids < 1 || o.timeout <= 0 || o.budget < time.Second || o.budget > 30*time.Second || o.batch < 1 || o.batch > 100_000 {
		fmt.Fprintln(os.Stderr, "soak: want no arguments, -ids and -timeout above 0, -budget from 1s to 30s, and -batch from 1 to 100000")
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C then kills at once
	if err := run(ctx, o, os.Stdout); err != nil {
		fmt.Fprintf(os.Stderr, "FAIL (-seed %d): %v\n", o.seed, err)
		os.Exit(1)
	}
	fmt.Println("PASS")
}

func run(ctx context.Context, o options, out io.Writer) (err error) {
	if o.binary == "" {
		dir, err := os.MkdirTemp("", "sfnode-soak-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		if o.binary, err = testbed.BuildSfnode(ctx, dir); err != nil {
			return err
		}
	}
	var config testbed.ZKConfig
	if o.local {
		config.Backend = testbed.Local
	}
	ensemble, err := testbed.StartEnsemble(ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ensemble.Close()) }()
	return soak(ctx, ensemble, o, out)
}
