package service

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/number"
	"github.com/sfnode/sfnode/segment"
)

// MaxNumbers is the most numbers that one request may ask for.
const MaxNumbers = 1000

// Number is a declared number, as operators see it.
type Number struct {
	Name, Format string
	segment.NumbersStatus
}

// Numbers issues count numbers of the format that request names.
func (s *Service) Numbers(ctx context.Context, request Request, count int) ([]string, error) {
	began, numbers := time.Since(s.started), make([]string, min(count, MaxNumbers))
	var err error
	switch declared := s.config.Numbers[request.Name]; {
	case declared == nil:
		err = fmt.Errorf("number %.70q: %w; declare it with --number", request.Name, failure.NotFound)
	case count > MaxNumbers:
		err = fmt.Errorf("%w: count is %d; want at most %d numbers", ErrBadRequest, count, MaxNumbers)
	default:
		err = declared.Fill(ctx, request.Key, numbers)
	}
	if err := s.account(ctx, request, began, err, count, nil, numbers...); err != nil {
		return nil, err
	}
	return numbers, nil
}

// DeclaredNumbers returns the numbers by name, with no I/O.
func (s *Service) DeclaredNumbers() (numbers []Number) {
	for _, name := range slices.Sorted(maps.Keys(s.config.Numbers)) {
		numbers = append(numbers, Number{Name: name, Format: s.config.Numbers[name].String(), NumbersStatus: s.config.Numbers[name].Status()})
	}
	return numbers
}

func collectNumbers(out Scrape, numbers []Number) {
	for _, n := range numbers {
		out.Set("number_used_ratio", "The share of a number's width that its fullest key has used in this period.", float64(n.Highest)/float64(n.Limit), "name", n.Name)
		out.Set("number_keys", "Keys of a number that this node serves in this period.", float64(n.Keys), "name", n.Name)
	}
}

// withoutNumbers leaves out the counters of numbers, which are many and short-lived, unless one waits for a raise.
func withoutNumbers(counters []Counter) []Counter {
	return slices.DeleteFunc(counters, func(c Counter) bool { return number.IsCounter(c.Name) && !errors.Is(c.Err, failure.Rewound) })
}
