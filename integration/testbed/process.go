package testbed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// Process is a child process whose output is captured. On Linux it dies with
// its parent.
type Process struct {
	cmd                    *exec.Cmd
	stdout, stderr, output capture
	done                   chan struct{}
}

// StartProcess starts cmd. It captures standard output and error unless cmd
// already sends them somewhere.
func StartProcess(cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, done: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = io.MultiWriter(&p.stdout, &p.output)
	}
	if cmd.Stderr == nil {
		cmd.Stderr = io.MultiWriter(&p.stderr, &p.output)
	}
	if cmd.WaitDelay == 0 {
		cmd.WaitDelay = 10 * time.Second // a grandchild may hold the pipes
	}
	ownGroup(cmd)
	dieWithParent(cmd)

	started := make(chan error)
	go func() {
		// Linux kills the child when the thread that started it ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.done)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // Wait reports the exit code
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// Output runs a command that must succeed, and returns its standard output. Its error ends with what the command wrote last.
func Output(ctx context.Context, cmd *exec.Cmd) (string, error) {
	process, err := StartProcess(cmd)
	if err != nil {
		return "", err
	}
	defer process.Kill()
	err = process.succeed(ctx)
	return process.Stdout(), err
}

// Stdout returns what the process has written to standard output so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns what the process has written to standard error so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Output returns both streams, in about the order of writing.
func (p *Process) Output() string { return p.output.String() }

// Done is closed once the process has ended and its output is complete.
func (p *Process) Done() <-chan struct{} { return p.done }

// Signal sends sig to the process.
func (p *Process) Signal(sig os.Signal) error { return p.cmd.Process.Signal(sig) }

// Freeze suspends the process with SIGSTOP, and returns once it has stopped.
func (p *Process) Freeze() error {
	if err := suspend(p.cmd.Process); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	return Eventually(ctx, func() error { return checkStopped(p.cmd.Process.Pid) })
}

// Thaw lets a frozen process go on.
func (p *Process) Thaw() error { return resume(p.cmd.Process) }

// Kill ends the process with SIGKILL, if it still runs, and waits for that.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // fails only if it has ended
	<-p.done
}

// Wait waits for the process to end and returns its exit code, which is -1 if
// a signal ended it.
func (p *Process) Wait(ctx context.Context) (int, error) {
	select {
	case <-p.done:
		return p.cmd.ProcessState.ExitCode(), nil
	case <-ctx.Done():
		return -1, fmt.Errorf("%s still runs: %w; its output:\n%s", p.cmd.Path, ctx.Err(), p.Output())
	}
}

// Stop ends the process with SIGTERM, and demands exit code 0.
func (p *Process) Stop(ctx context.Context) error {
	if err := p.Signal(syscall.SIGTERM); err != nil {
		return fmt.Errorf("stop %s: %w", p.cmd, err)
	}
	return p.succeed(ctx)
}

func (p *Process) succeed(ctx context.Context) error {
	const tail = 64 << 10
	code, err := p.Wait(ctx)
	if output := p.Output(); err == nil && code != 0 {
		return fmt.Errorf("%s exited with code %d; its output:\n%s", p.cmd, code, output[max(0, len(output)-tail):])
	}
	return err
}

// WaitOutput waits until either stream matches pattern, and returns the match
// and its groups. It fails at once if the process ends without a match.
func (p *Process) WaitOutput(ctx context.Context, pattern *regexp.Regexp) ([]string, error) {
	var match []string
	err := p.Await(ctx, func() error {
		if match = pattern.FindStringSubmatch(p.Output()); match == nil {
			return fmt.Errorf("no output matches %q", pattern)
		}
		return nil
	})
	return match, err
}

// Await is Eventually for a condition that the process brings about: it gives
// up when the process ends, and its error holds the process's output.
func (p *Process) Await(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	err := Eventually(ctx, func() error {
		select {
		case <-p.done:
			cancel(errors.New("ended with " + p.cmd.ProcessState.String()))
		default:
		}
		return check()
	})
	if err != nil {
		return fmt.Errorf("%s: %w; its output:\n%s", p.cmd.Path, err, p.Output())
	}
	return nil
}

// captureLimit bounds what is kept of a stream; beyond it the older half goes.
const captureLimit = 16 << 20

type capture struct {
	mu   sync.Mutex
	text []byte
}

func (c *capture) Write(b []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.text = append(c.text, b...)
	if len(c.text) > captureLimit {
		c.text = append(c.text[:0], c.text[len(c.text)-captureLimit/2:]...)
	}
	return len(b), nil
}

func (c *capture) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return string(c.text)
}
