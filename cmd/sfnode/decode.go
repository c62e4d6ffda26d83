package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/pasted"
	"github.com/sfnode/sfnode/internal/textfile"
	"github.com/sfnode/sfnode/snowflake"
)

// maxComplaints keeps a wrong file from flooding the terminal.
const maxComplaints = 20

// decoder finds the IDs of a command's input, and passes each to show.
type decoder struct {
	show          func(pasted.Decoded) error
	finder        pasted.Finder
	json, short   bool
	out           *bufio.Writer
	complaints    io.Writer
	seen, refused int
	hasLines      bool
}

func decodeCommand() *cobra.Command {
	var d decoder
	var layout string
	command := &cobra.Command{
		Use:   "decode [ID...]",
		Short: "Show the time, worker ID and sequence of IDs",
		Long: "Show the time, worker ID and sequence of IDs, given as arguments or on standard input.\n" +
			"It finds them in query output, CSV, log lines and source code. Words, dates and small numbers\n" +
			"beside them are ignored. An argument that is only digits is always decoded.",
		Example: "  sfnode decode 1050118621198921728\n  curl -s '127.0.0.1:8080/v1/ids?count=3' | sfnode decode --json",
		RunE: func(command *cobra.Command, args []string) (err error) {
			if d.finder.Layout, err = snowflake.ParseLayout(layout); err != nil {
				return err
			}
			warnOfOrder(command, layout)
			d.show = d.print
			return d.run(command, args)
		},
	}
	command.Flags().StringVar(&layout, "layout", "twitter", strings.Join(snowflake.DecodeOnlyPresets(), ", ")+", "+layoutHelp())
	d.addFlags(command.Flags())
	return command
}

func (d *decoder) addFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&d.json, "json", false, "print one JSON object on each line")
	flags.BoolVar(&d.short, "short", false, "the IDs are in the 13-character short form")
	flags.BoolVar(&d.finder.All, "all", false, "decode every whole number, however small")
	flags.BoolVar(&d.finder.Parser.Exact, "exact", false, "also accept IDs that end in many zeros, which look as if a spreadsheet had rounded them")
}

func layoutHelp() string {
	return strings.Join(snowflake.Presets(), ", ") + ",\nor settings such as time=41,worker=10,sequence=12,unit=1ms,epoch=2026-01-01"
}

func (d *decoder) run(command *cobra.Command, args []string) error {
	d.out, d.complaints = bufio.NewWriter(command.OutOrStdout()), command.ErrOrStderr()
	input := command.InOrStdin()
	if d.hasLines = len(args) == 0 || len(args) == 1 && args[0] == "-"; d.hasLines {
		input = textfile.NewReader(flushBeforeRead{input, d.out})
	} else {
		input = strings.NewReader(strings.Join(args, "\n"))
	}
	readErr := d.read(args, input)
	if doubt := d.finder.Doubt(); doubt != "" {
		d.warn(doubt + "; --all decodes them")
	}
	switch err := d.flushed(readErr); {
	case err != nil:
		return err
	case d.refused > 0:
		return fmt.Errorf("%d of %d could not be decoded", d.refused, d.seen)
	case d.seen == 0:
		return pasted.ErrNoID
	}
	return nil
}

func (d *decoder) flushed(err error) error { return errors.Join(err, d.out.Flush()) }

func (d *decoder) read(args []string, input io.Reader) error {
	if d.short {
		return pasted.ScanShort(input, func(line int, word string) {
			id, err := snowflake.ParseShort(word)
			d.decode(line, uint64(id), err)
		})
	}
	d.finder.Found = d.decode
	if !d.hasLines {
		return d.finder.ReadArguments(args)
	}
	return d.finder.Read(input)
}

// decode goes on past a bad ID, so that one typo loses no other answer.
func (d *decoder) decode(line int, id uint64, err error) {
	d.seen++
	var decoded pasted.Decoded
	if err == nil {
		decoded, err = pasted.Decode(d.finder.Layout, id)
	}
	if err == nil {
		err = d.show(decoded)
	}
	if err == nil {
		return
	}
	if d.hasLines {
		err = fmt.Errorf("line %d: %w", line, err)
	}
	if d.refused++; d.refused <= maxComplaints {
		d.warn(err.Error())
	}
}

func (d *decoder) warn(text string) {
	if text != "" {
		_ = d.out.Flush() // keeps the two streams in order; run reports a failure
		_, _ = fmt.Fprintln(d.complaints, "sfnode:", text)
	}
}

func (d *decoder) print(decoded pasted.Decoded) error {
	if d.json {
		return json.NewEncoder(d.out).Encode(decoded)
	}
	worker := fmt.Sprint(decoded.Worker)
	if decoded.Datacenter != nil {
		worker += fmt.Sprintf(" (datacenter %d, machine %d)", *decoded.Datacenter, *decoded.Machine)
	}
	_, err := fmt.Fprintf(d.out, "%s  %s  worker %s  sequence %d\n", decoded.ID, decoded.Time, worker, decoded.Sequence)
	return err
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
