package cluster

import (
	"testing"

	"github.com/sfnode/sfnode/internal/memstore"
)

func TestOriginNamesANodeOnlyInsideItsSpan(t *testing.T) {
	store := memstore.New()
	c := At(store, "orders")
	c.Settings.Workers = Range{0, 3} // the records lie outside it, as after a resize
	for worker, record := range map[int]string{
		7: `{"token":"t","name":"c","from":500,"until":600,"earlier":[{"name":"b","from":200,"until":300},{"name":"a","from":100,"until":200}]}`,
		8: `{"token":"t","name":"edited","from":150,"until":600,"earlier":[{"name":"a","from":100,"until":200}]}`,
	} {
		if err := store.Swap(t.Context(), c.workerKey(worker), 0, []byte(record)); err != nil {
			t.Fatal(err)
		}
	}
	for _, test := range []struct {
		worker  int
		at      int64
		name    string
		unknown Unknown
	}{
		{7, 99, "", BeforeHistory}, {7, 100, "a", ""}, {7, 199, "a", ""}, {7, 200, "b", ""}, {7, 299, "b", ""},
		{7, 300, "", InNoSpan}, {7, 499, "", InNoSpan}, {7, 500, "c", ""}, {7, 599, "c", ""}, {7, 600, "", InNoSpan},
		{8, 160, "", InSeveralSpans}, {9, 100, "", InNoSpan},
	} {
		history, err := c.History(t.Context(), test.worker)
		if err != nil {
			t.Fatal(err)
		}
		origin, name := history.Origin(test.at), ""
		if origin.Node != nil {
			name = origin.Node.Name
		}
		if name != test.name || origin.Unknown != test.unknown || (origin.Reason == "") != (test.unknown == "") {
			t.Errorf("%+v: got node %q, %+v", test, name, origin)
		}
	}
}
