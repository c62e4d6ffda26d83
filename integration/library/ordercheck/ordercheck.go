// Package ordercheck has Porcupine judge whether IDs increased in real time.
package ordercheck

import (
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

// Call is one call that succeeded. A failed call is only a gap, so it is left out.
type Call struct {
	Began, Ended time.Duration
	IDs          []int64
}

// Check demands a counter that starts above 0, may skip, and gives each ID at
// some moment of its call. Another caller's IDs may fall inside a batch.
func Check(calls []Call) porcupine.CheckResult {
	issued := []int64{0}
	var history []porcupine.Operation
	for _, call := range calls {
		if !slices.IsSorted(call.IDs) {
			return porcupine.Illegal
		}
		issued = append(issued, call.IDs...)
		for _, id := range call.IDs {
			history = append(history, porcupine.Operation{Call: int64(call.Began), Return: int64(call.Ended), Output: id})
		}
	}
	slices.Sort(issued)
	issued = slices.Compact(issued)
	// The state counts the IDs so far. Naming the one that must come next keeps the search short.
	return porcupine.CheckOperationsTimeout(porcupine.Model{
		Init: func() any { return 0 },
		Step: func(state, _, id any) (bool, any) {
			next := state.(int) + 1
			return next < len(issued) && issued[next] > 0 && issued[next] == id.(int64), next
		},
	}, history, time.Minute)
}

// Spoil returns calls with the IDs of the first and the last swapped, which Check must not pass.
func Spoil(calls []Call) []Call {
	spoilt := slices.Clone(calls)
	early, late := &spoilt[0], &spoilt[len(spoilt)-1]
	early.IDs, late.IDs = late.IDs, early.IDs
	return spoilt
}
