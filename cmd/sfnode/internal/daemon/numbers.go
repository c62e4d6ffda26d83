package daemon

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/internal/number"
	"github.com/sfnode/sfnode/segment"
)

var numberName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]{0,63}$`)

// Numbers is the values of --number and --number-zone.
type Numbers struct {
	Declarations []string
	Zone         string
}

// formats returns the declared formats by name.
func (n Numbers) formats() (map[string]string, error) {
	formats := map[string]string{}
	for _, declaration := range n.Declarations {
		name, format, _ := strings.Cut(declaration, "=")
		if _, twice := formats[name]; twice || !numberName.MatchString(name) {
			return nil, fmt.Errorf("--number is %q; want NAME=FORMAT, such as 'order=ORD{yyyyMMdd}-{n:6}', "+
				"with a name of up to 64 letters, digits, _, - and . that no other number has", declaration)
		}
		formats[name] = format
	}
	return formats, nil
}

// Owners returns a function that names the numbers which draw from a counter.
func (n Numbers) Owners() (func(counter string) string, error) {
	formats, err := n.formats()
	patterns := map[string]*regexp.Regexp{}
	for name, text := range formats {
		format, err := number.Parse(text, time.UTC)
		if err != nil {
			return nil, fmt.Errorf("--number %s: %w", name, err)
		}
		patterns[name] = format.Counters()
	}
	names := slices.Sorted(maps.Keys(patterns))
	return func(counter string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !patterns[name].MatchString(counter) }), ",")
	}, err
}

func (n Numbers) declare(segments *service.Segments) (map[string]*segment.Numbers, error) {
	formats, err := n.formats()
	if err != nil {
		return nil, err
	}
	var zone *time.Location
	if n.Zone != "" {
		if zone, err = time.LoadLocation(n.Zone); err != nil {
			return nil, fmt.Errorf("--number-zone is %q; want a name such as Asia/Shanghai or UTC", n.Zone)
		}
	}
	declared := map[string]*segment.Numbers{}
	for name, format := range formats {
		if segments == nil {
			return nil, errors.New("--number needs segment counters, which are turned off")
		}
		if declared[name], err = segments.Source.Numbers(format, zone); err != nil {
			return nil, fmt.Errorf("--number %s, with --number-zone %q: %w", name, n.Zone, err)
		}
	}
	return declared, nil
}
