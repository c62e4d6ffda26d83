package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/sfnode/sfnode/snowflake"
)

func boundsCommand() *cobra.Command {
	var from, to, zone, layoutText string
	command := &cobra.Command{
		Use:   "bounds --from TIME --to TIME",
		Short: "Show the Snowflake IDs of a span of time",
		Long: "Show the Snowflake IDs of a span of time, as a condition for a query or a partition.\n" +
			"The span includes --from and ends just before --to. A date means the start of that day.",
		Example: "  sfnode bounds --from 2026-12-29 --to 2026-12-30 --zone Asia/Shanghai",
		Args:    noArguments,
		RunE: func(command *cobra.Command, _ []string) error {
			layout, err := snowflake.ParseLayout(layoutText)
			if err != nil {
				return err
			}
			warnOfOrder(command, layoutText)
			var times [2]time.Time
			var ids [2]snowflake.ID
			for i, text := range []string{from, to} {
				// No ID is from before the epoch, so such a bound stays 0.
				if times[i], err = parseTime(text, zone); err == nil && times[i].UnixMilli() >= layout.EpochMilli {
					ids[i], err = layout.MinID(times[i])
				}
				if err != nil {
					return fmt.Errorf("%s: %w", [...]string{"--from", "--to"}[i], err)
				}
			}
			if !times[0].Before(times[1]) {
				return errors.New("--to must be after --from; for one whole day, give the next day as --to")
			}
			return printResult(command, map[string]snowflake.ID{"from": ids[0], "to": ids[1]}, fmt.Sprintf("id >= %d AND id < %d\n", ids[0], ids[1]))
		},
	}
	flags := command.Flags()
	flags.StringVar(&from, "from", "", "the start: 2026-12-29, '2026-12-29 08:30', or 2026-12-29T08:30:00+08:00")
	flags.StringVar(&to, "to", "", "the end, which is left out")
	flags.StringVar(&zone, "zone", "", "the zone of a time that has no offset, such as Asia/Shanghai or UTC")
	flags.StringVar(&layoutText, "layout", "twitter", layoutHelp())
	flags.Bool("json", false, "print JSON")
	return command
}

func parseTime(text, zoneName string) (time.Time, error) {
	if exact, err := time.Parse(time.RFC3339, text); err == nil {
		return exact, nil
	}
	for _, form := range []string{time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if shown, err := time.Parse(form, text); err == nil {
			zone, err := time.LoadLocation(zoneName)
			if err != nil || zoneName == "" {
				return time.Time{}, fmt.Errorf("%s needs --zone with a name such as Asia/Shanghai or UTC, not %q", text, zoneName)
			}
			return firstShowing(shown, zone), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is no time; want 2026-12-29, '2026-12-29 08:30', or 2026-12-29T08:30:00+08:00", text)
}

// firstShowing returns when the zone's clocks first reach a time that daylight saving may skip or repeat.
func firstShowing(shown time.Time, zone *time.Location) time.Time {
	for at := shown.Add(-24 * time.Hour).In(zone); ; {
		_, offset := at.Zone()
		_, end := at.ZoneBounds()
		reached := shown.Add(-time.Duration(offset) * time.Second)
		if reached.Before(at) {
			return at
		}
		if !end.After(at) || reached.Before(end) {
			return reached
		}
		at = end
	}
}
