package nixarg

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"firn/internal/diag"
	"firn/internal/nix/eval"
	"firn/internal/nix/nixbuild"
)

// build is the config.Job behind nix.build and the parts of nix.nixos.
type build struct {
	helper  string
	system  *system    // nil for nix.build
	attr    eval.Value // the part of the system
	builder *nixbuild.Builder
	project string
	at      diag.Range
}

func (b *build) String() string { return b.helper }

// Run implements config.Job.
func (b *build) Run(ctx context.Context, args cty.Value) (cty.Value, error) {
	request, err := b.request(args.Index(cty.Zero))
	path := ""
	if err == nil {
		path, err = b.builder.Build(ctx, request)
	}
	if err == nil {
		return cty.StringVal(path), nil
	}
	problem := *diag.From(err)[0]
	problem.Range = b.at
	return cty.NilVal, &problem
}

func (b *build) request(arg cty.Value) (r nixbuild.Request, err error) {
	converted, err := plain(arg)
	if err != nil {
		return r, err
	}
	r.NixOS = b.system != nil
	inputs, _ := converted.(map[string]any)
	for name, field := range map[string]*string{"flake": &r.Flake, "file": &r.File, "name": &r.Name} {
		if value, given := inputs[name]; given {
			if *field, _ = value.(string); *field == "" {
				return r, fmt.Errorf("%s of %s must be a string that is not empty", name, b.helper)
			}
		}
	}
	if r.File != "" && !filepath.IsAbs(r.File) {
		r.File = filepath.Join(b.project, r.File)
	}
	if r.Attr, err = attributePath(inputs["attr"]); err != nil {
		return r, err
	}
	for _, name := range []string{"args", "specialArgs"} {
		switch values := inputs[name].(type) {
		case nil:
		case map[string]any:
			r.Args, err = json.Marshal(values)
		default:
			err = fmt.Errorf("%s of %s must be a set", name, b.helper)
		}
	}
	return r, err
}

const attributeName = `"[^"]*"|[^."]+`

var (
	attributeNames = regexp.MustCompile(attributeName)
	dottedPath     = regexp.MustCompile(`^((` + attributeName + `)(\.(` + attributeName + `))*)?$`)
)

// attributePath reads a.b."c.d", or a list of names.
func attributePath(v any) (path []string, err error) {
	wrong := diag.Errorf(diag.Range{}, "the attribute to build is not an attribute path").WithFix(`Write it as "a.b" or as [ "a" "b" ].`)
	switch v := v.(type) {
	case nil:
	case string:
		if !dottedPath.MatchString(v) {
			return nil, wrong
		}
		for _, name := range attributeNames.FindAllString(v, -1) {
			path = append(path, strings.Trim(name, `"`))
		}
	case []any:
		for _, item := range v {
			name, ok := item.(string)
			if !ok {
				return nil, wrong
			}
			path = append(path, name)
		}
	default:
		return nil, wrong
	}
	return path, nil
}
