// Package nomad has only tests, so that Nomad's API package stays out of the firn program.
package nomad

import (
	"flag"
	"fmt"
	"maps"
	"math/big"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"
)

var update = flag.Bool("update", false, "write nomad.ncl again")

const preamble = `# Generated from the types of github.com/hashicorp/nomad/api by ` + "`go test ./examples/nomad -update`" + `. Do not edit.
let Whole = fun min max =>
  std.contract.from_validator (fun value =>
    if std.is_number value && std.number.is_integer value && min <= value && value <= max then
      'Ok
    else
      'Error { message = "expected a whole number from %{std.to_string min} to %{std.to_string max}" }
  )
in
# Nomad's JSON counts nanoseconds.
let Duration =
  std.contract.custom (fun label value =>
    let units = { ms = 1e6, s = 1e9, m = 60e9, h = 3600e9 } in
    if !(std.is_string value) then
      std.contract.check (Whole 0 9223372036854775807) label value
    else
      (std.string.find "^([0-9]+)(ms|s|m|h)$" value).groups
      |> match {
        [count, unit] => 'Ok (std.string.to_number count * units."%{unit}"),
        _ => 'Error { message = "expected a duration such as 500ms, 30s, 5m or 1h" },
      }
  )
in
`

// contracts holds the record contract of each struct, by name.
type contracts map[string]string

// of is the contract for the JSON that encoding/json reads into a type.
func (c contracts) of(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[time.Duration]():
		return "Duration"
	case t == reflect.TypeFor[time.Time](), t == reflect.TypeFor[[]byte](), t.Kind() == reflect.String:
		return "String"
	case t.Kind() == reflect.Bool:
		return "Bool"
	case zero.CanInt():
		limit := new(big.Int).Lsh(big.NewInt(1), uint(t.Bits()-1))
		return fmt.Sprintf("Whole (-%v) %v", limit, new(big.Int).Sub(limit, big.NewInt(1)))
	case zero.CanUint():
		return fmt.Sprintf("Whole 0 %d", ^uint64(0)>>(64-t.Bits()))
	case zero.CanFloat():
		return "Number"
	case t.Kind() == reflect.Interface:
		return "Dyn"
	case t.Kind() == reflect.Pointer:
		return c.of(t.Elem())
	case t.Kind() == reflect.Slice:
		return "Array (" + c.of(t.Elem()) + ")"
	case t.Kind() == reflect.Map:
		return "{ _ | " + c.of(t.Elem()) + " }"
	}
	if _, begun := c[t.Name()]; !begun {
		c[t.Name()] = ""
		var fields strings.Builder
		for name, field := range jsonFields(t) {
			fmt.Fprintf(&fields, "    %q | %s | optional,\n", name, c.of(field))
		}
		c[t.Name()] = "{\n" + fields.String() + "  }"
	}
	return "Types." + t.Name()
}

// jsonFields yields the names that a struct has in JSON, and their types.
func jsonFields(t reflect.Type) func(func(string, reflect.Type) bool) {
	return func(yield func(string, reflect.Type) bool) {
		for _, field := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name == "" {
				name = field.Name
			}
			if field.IsExported() && !field.Anonymous && name != "-" && !yield(name, field.Type) {
				return
			}
		}
	}
}

func TestTheContractIsThatOfNomadsTypes(t *testing.T) {
	all := contracts{}
	job := all.of(reflect.TypeFor[api.Job]())
	want := preamble + "let rec Types = {\n"
	for _, name := range slices.Sorted(maps.Keys(all)) {
		want += fmt.Sprintf("  %s = %s,\n", name, all[name])
	}
	want += "}\nin\nTypes & { Request = { Job | " + job + " } }\n"
	if *update {
		if err := os.WriteFile("nomad.ncl", []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile("nomad.ncl"); string(got) != want {
		t.Errorf("nomad.ncl is out of date (%v); run this test with -update", err)
	}
}
