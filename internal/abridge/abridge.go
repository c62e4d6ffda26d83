// Package abridge keeps a long list from swamping a message.
package abridge

import (
	"fmt"
	"strings"
)

const maxNamed = 8

// List names the first few items, and counts the rest. It is empty for no items.
func List[Item any](items []Item) string {
	var named []string
	for _, item := range items[:min(len(items), maxNamed)] {
		named = append(named, fmt.Sprint(item))
	}
	if more := len(items) - len(named); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(named, ", "), more)
	}
	return strings.Join(named, ", ")
}
