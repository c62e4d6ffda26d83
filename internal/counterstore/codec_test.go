package counterstore

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/sfnode/sfnode/internal/failure"
)

func TestFormat1(t *testing.T) {
	data, err := os.ReadFile("testdata/format1.json")
	if err != nil {
		t.Fatal(err)
	}
	want := Record{
		Name: "orders", Next: 9007199254740993, Step: 10,
		Shape: `{"format":1,"set":"UZ4NQK7B2MHWXC3JDRT5YAEG6L","stores":2,"index":1,"start":1,"step":10}`,
	}
	if got, err := Decode("orders", data); err != nil || got != want {
		t.Errorf("decode = %+v, %v; want %+v", got, err, want)
	}
	if got := Encode(want); !bytes.Equal(got, bytes.TrimSpace(data)) {
		t.Errorf("encode = %s; want %s", got, data)
	}
}

func TestCounterMadeByHand(t *testing.T) {
	want := Record{Name: "orders", Next: 5, Step: DefaultStep}
	if got, err := Decode("orders", []byte("\ufeff { \"next\": 5, \"note\": \"x\" }\r\n")); err != nil || got != want {
		t.Errorf("decode = %+v, %v; want %+v", got, err, want)
	}
	for data, hint := range map[string]string{
		"":                         "is not like",
		"5":                        "is not like",
		`{"format":1,"step":10}`:   "lacks",
		`{"format":1,"next":null}`: "lacks",
		`{"format":1,"next":"5"}`:  "is not like",
		`{"format":1,"next":9223372036854775808}`: "is not like",
		`{"format":2,"next":{}}`:                  "upgrade",
	} {
		if _, err := Decode("orders", []byte(data)); !errors.Is(err, failure.Refused) || !strings.Contains(err.Error(), hint) {
			t.Errorf("Decode(%q): got %v, want a refusal that says %q", data, err, hint)
		}
	}
}
