package nomad

import (
	"encoding/json"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"firn/internal/testenv"
)

func export(t *testing.T, code string) (string, error) {
	t.Helper()
	command := exec.Command(testenv.Tool(t, "nickel"), "export")
	command.Stdin = strings.NewReader(code)
	output, err := command.CombinedOutput()
	return string(output), err
}

func exportJob(t *testing.T, code string) *api.Job {
	t.Helper()
	output, err := export(t, code)
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	var request struct{ Job *api.Job }
	decoder := json.NewDecoder(strings.NewReader(output))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&request); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return request.Job
}

func TestTheJobDecodesStrictly(t *testing.T) {
	job := exportJob(t, `import "job.ncl"`)
	group := job.TaskGroups[0]
	got := []any{*job.Name, *job.Update.HealthyDeadline, *group.Count, group.Services[0].Checks[0].Timeout, group.Tasks[0].Env["ADDRESS"]}
	if want := []any{"web", 2 * time.Minute, 3, 500 * time.Millisecond, "${NOMAD_ADDR_http}"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// fill sets every field that JSON has, down to a depth.
func fill(v reflect.Value, depth int) {
	switch {
	case v.Kind() == reflect.Struct:
		for _, field := range reflect.VisibleFields(v.Type()) {
			if field.IsExported() && field.Tag.Get("json") != "-" && len(field.Index) == 1 {
				fill(v.FieldByIndex(field.Index), depth)
			}
		}
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), depth)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), min(depth, 1), 1))
		for i := range v.Len() {
			fill(v.Index(i), depth-1)
		}
	case v.Kind() == reflect.Map:
		member := reflect.New(v.Type().Elem()).Elem()
		fill(member, depth)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("key").Convert(v.Type().Key()), member)
	}
}

// The names come from encoding/json here, and not from the code that wrote the contract.
func TestTheContractTakesEveryField(t *testing.T) {
	var full api.Job
	fill(reflect.ValueOf(&full).Elem(), 6)
	text, err := json.Marshal(full)
	if err != nil {
		t.Fatal(err)
	}
	job := exportJob(t, `{ Job = std.deserialize 'Json m%"`+string(text)+`"% } | (import "nomad.ncl").Request`)
	if !reflect.DeepEqual(*job, full) {
		t.Error("the job changed under the contract")
	}
}

func TestMistakes(t *testing.T) {
	for job, want := range map[string]string{
		`{ TaskGroups = [{ Tasks = [{ Drivr = "docker" }] }] }`: "extra field `Drivr`",
		`{ TaskGroups = [{ Count = 1.5 }] }`:                    "expected a whole number",
		`{ Spreads = [{ Weight = 128 }] }`:                      "from -128 to 127",
		`{ Update.Stagger = "soon" }`:                           "expected a duration",
	} {
		if output, err := export(t, `{ Job = `+job+` } | (import "nomad.ncl").Request`); err == nil || !strings.Contains(output, want) {
			t.Errorf("%s: want %q, got:\n%s", job, want, output)
		}
	}
}
