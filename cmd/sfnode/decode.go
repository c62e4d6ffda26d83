package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/pasted"
	"github.com/sfnode/sfnode/internal/textfile"
	"github.com/sfnode/sfnode/snowflake"
)

// decoder finds the IDs of a command's input, and passes each to show.
type decoder struct {
	show        func(pasted.Decoded) error
	finder      pasted.Finder
	json, short bool
	out         *bufio.Writer
	complaints  io.Writer
	// refused counts the errors, and noted the long numbers that are no IDs.
	decoded, refused, noted int
	hasLines                bool
	// onlyIDs is set where the input can hold nothing else, so that all else is an error.
	onlyIDs bool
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
	flags.BoolVar(&d.finder.Exact, "exact", false, "also accept IDs that end in many zeros, which look as if a spreadsheet had rounded them")
}

func layoutHelp() string {
	return strings.Join(snowflake.Presets(), ", ") + ",\nor settings such as time=41,worker=10,sequence=12,unit=1ms,epoch=2026-01-01"
}

func (d *decoder) run(command *cobra.Command, args []string) error {
	d.out, d.complaints = bufio.NewWriterSize(command.OutOrStdout(), 64<<10), command.ErrOrStderr()
	input := command.InOrStdin()
	if d.hasLines = len(args) == 0 || len(args) == 1 && args[0] == "-"; d.hasLines {
		input = textfile.NewReader(flushBeforeRead{input, d.out})
	} else {
		input = strings.NewReader(strings.Join(args, "\n"))
	}
	d.onlyIDs = d.short || !d.hasLines && strings.Trim(strings.Join(args, ""), "0123456789") == ""
	readErr := d.read(args, input)
	if d.noted > pasted.MaxRemarks {
		d.warn(fmt.Sprintf("%d more long numbers are not IDs", d.noted-pasted.MaxRemarks))
	}
	if doubt := d.finder.Doubt(); doubt != "" {
		d.warn(doubt + "; --all decodes them")
	}
	switch err := d.flushed(readErr); {
	case err != nil:
		return err
	case d.refused > 0:
		return fmt.Errorf("%d of %d could not be decoded", d.refused, d.refused+d.decoded)
	case d.decoded == 0 && d.noted > 0:
		return errors.New("no ID found")
	case d.decoded == 0:
		return pasted.ErrNoID
	}
	return nil
}

func (d *decoder) flushed(err error) error { return errors.Join(err, d.out.Flush()) }

func (d *decoder) read(args []string, input io.Reader) error {
	if d.short {
		return pasted.ScanShort(input, func(line int, word string) {
			id, err := snowflake.ParseShort(word)
			d.decode(pasted.Finding{Line: line, ID: uint64(id), Err: err})
		})
	}
	d.finder.Found = d.decode
	if !d.hasLines {
		return d.finder.ReadArguments(args)
	}
	return d.finder.Read(input)
}

// decode goes on past a bad ID, so that one typo loses no other answer.
func (d *decoder) decode(finding pasted.Finding) {
	decoded, err := pasted.Decode(d.finder.Layout, finding.ID)
	count := &d.refused
	switch err = cmp.Or(finding.Err, err); {
	case err == nil:
		if err = d.show(decoded); err == nil {
			d.decoded++
			return
		}
	case !d.onlyIDs && !errors.Is(err, pasted.ErrRounded):
		count = &d.noted
	}
	if *count++; *count <= pasted.MaxRemarks && d.hasLines {
		d.warn(fmt.Sprintf("line %d: %v", finding.Line, err))
	} else if *count <= pasted.MaxRemarks {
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
	split := ""
	if decoded.Datacenter != nil {
		split = " (datacenter " + strconv.Itoa(*decoded.Datacenter) + ", machine " + strconv.Itoa(*decoded.Machine) + ")"
	}
	_, err := d.out.WriteString(decoded.ID + "  " + decoded.Time + "  worker " + strconv.Itoa(decoded.Worker) + split + "  sequence " + strconv.Itoa(decoded.Sequence) + "\n")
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
