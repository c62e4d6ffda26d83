// Package orders shows how code that needs IDs is tested with no ZooKeeper.
//
//	go test ./examples/unittest
package orders

import (
	"fmt"

	"github.com/sfnode/sfnode/snowflake"
)

// IDs is what this package needs of a *node.Node.
type IDs interface {
	Next() (snowflake.ID, error)
}

// Order is one purchase.
type Order struct {
	ID   snowflake.ID
	Item string
}

// Place gives a new order its ID.
func Place(ids IDs, item string) (Order, error) {
	id, err := ids.Next()
	if err != nil {
		return Order{}, fmt.Errorf("placing an order for %s: %w", item, err)
	}
	return Order{ID: id, Item: item}, nil
}
