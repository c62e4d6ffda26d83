package orders

import (
	"fmt"
	"testing"

	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/snowflake"
	"github.com/sfnode/sfnode/store/file"
)

// newNode returns a real node whose store is a temporary directory.
func newNode(t *testing.T) *node.Node {
	t.Helper()
	store, err := file.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	n, err := node.New(t.Context(), store)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { n.Close() })
	return n
}

func TestLaterOrdersHaveLargerIDs(t *testing.T) {
	n := newNode(t)
	var last snowflake.ID
	for _, item := range []string{"tea", "rice", "salt"} {
		order, err := Place(n, item)
		if err != nil || order.ID <= last {
			t.Fatalf("got %+v and %v after the ID %v", order, err, last)
		}
		last = order.ID
	}
}

// fixedIDs gives its IDs in turn, and then fails as a node does in a long outage.
type fixedIDs []snowflake.ID

func (f *fixedIDs) Next() (snowflake.ID, error) {
	if len(*f) == 0 {
		return 0, node.ErrUnavailable
	}
	id := (*f)[0]
	*f = (*f)[1:]
	return id, nil
}

func ExamplePlace() {
	ids := &fixedIDs{1001}
	fmt.Println(Place(ids, "tea"))
	fmt.Println(Place(ids, "rice"))
	// Output:
	// {1001 tea} <nil>
	// {0 } placing an order for rice: IDs are unavailable
}
