package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/pasted"
	"github.com/sfnode/sfnode/internal/textfile"
	"github.com/sfnode/sfnode/snowflake"
)

// maxComplaints keeps a wrong file from flooding the terminal.
const maxComplaints = 20

type decoder struct {
	layout        snowflake.Layout
	json, short   bool
	parser        pasted.Parser
	out           *bufio.Writer
	complaints    io.Writer
	seen, refused int
}

func decodeCommand() *cobra.Command {
	var d decoder
	var layout string
	command := &cobra.Command{
		Use:   "decode [ID...]",
		Short: "Show the time, worker ID and sequence of IDs",
		Long: "Show the time, worker ID and sequence of IDs, given as arguments or on standard input.\n" +
			"Quotes, commas, brackets and blank lines are passed over.",
		Example: "  sfnode decode 1050118621198921728\n  curl -s '127.0.0.1:8080/v1/ids?count=3' | sfnode decode --json",
		RunE: func(command *cobra.Command, args []string) (err error) {
			if d.layout, err = snowflake.ParseLayout(layout); err != nil {
				return err
			}
			d.out, d.complaints = bufio.NewWriter(command.OutOrStdout()), command.ErrOrStderr()
			return d.run(args, command.InOrStdin())
		},
	}
	flags := command.Flags()
	flags.StringVar(&layout, "layout", "twitter", layoutHelp())
	flags.BoolVar(&d.json, "json", false, "print one JSON object a line")
	flags.BoolVar(&d.short, "short", false, "the IDs are in the 13-character short form")
	flags.BoolVar(&d.parser.Exact, "exact", false, "accept IDs that end in zeros as if a spreadsheet had rounded them")
	return command
}

func layoutHelp() string {
	return strings.Join(snowflake.Presets(), ", ") + ",\nor settings such as time=41,worker=10,sequence=12,unit=1ms,epoch=2026-01-01"
}

func (d *decoder) run(args []string, input io.Reader) error {
	var readErr error
	if len(args) == 0 || len(args) == 1 && args[0] == "-" {
		readErr = pasted.Scan(textfile.NewReader(flushBeforeRead{input, d.out}), d.decode)
	} else {
		for _, word := range pasted.Words(strings.Join(args, " ")) {
			d.decode(0, word)
		}
	}
	switch err := errors.Join(readErr, d.out.Flush()); {
	case err != nil:
		return err
	case d.refused > 0:
		return fmt.Errorf("%d of %d could not be decoded", d.refused, d.seen)
	case d.seen == 0:
		return errors.New("no ID given, as an argument or on standard input")
	}
	return nil
}

// decode goes on past a bad ID, so that one typo loses no other answer. An argument has line 0.
func (d *decoder) decode(line int, word string) {
	d.seen++
	err := d.decodeWord(word)
	if err == nil {
		return
	}
	if line > 0 {
		err = fmt.Errorf("line %d: %w", line, err)
	}
	if d.refused++; d.refused <= maxComplaints {
		_ = d.out.Flush() // keeps the two streams in order; run reports a failure
		_, _ = fmt.Fprintln(d.complaints, "sfnode:", err)
	}
}

func (d *decoder) decodeWord(word string) error {
	id, err := d.parse(word)
	if err != nil {
		return err
	}
	decoded, err := pasted.Decode(d.layout, id)
	if err != nil {
		return err
	}
	if d.json {
		return json.NewEncoder(d.out).Encode(decoded)
	}
	worker := fmt.Sprint(decoded.Worker)
	if decoded.Datacenter != nil {
		worker += fmt.Sprintf(" (datacenter %d, machine %d)", *decoded.Datacenter, *decoded.Machine)
	}
	_, err = fmt.Fprintf(d.out, "%s  %s  worker %s  sequence %d\n", decoded.ID, decoded.Time, worker, decoded.Sequence)
	return err
}

func (d *decoder) parse(word string) (uint64, error) {
	if d.short {
		id, err := snowflake.ParseShort(word)
		return uint64(id), err
	}
	return d.parser.Parse(word)
}

// flushBeforeRead shows the answers so far to a person who is still typing.
type flushBeforeRead struct {
	input  io.Reader
	output *bufio.Writer
}

func (f flushBeforeRead) Read(buffer []byte) (int, error) {
	if err := f.output.Flush(); err != nil {
		return 0, err
	}
	return f.input.Read(buffer)
}
