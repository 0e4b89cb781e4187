// Package functions computes the engine's pure functions in firn's own process, with the same
// results as the engine. TestAgainstTheEngines holds each of them to that.
package functions

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-cty-funcs/collection"
	"github.com/hashicorp/go-cty-funcs/crypto"
	"github.com/hashicorp/go-cty-funcs/encoding"
	"github.com/hashicorp/go-cty-funcs/filesystem"
	"github.com/hashicorp/go-cty-funcs/uuid"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	"github.com/zclconf/go-cty/cty/gocty"
)

// pure are the functions whose result depends on their arguments alone.
var pure = map[string]function.Function{
	"abs":              stdlib.AbsoluteFunc,
	"alltrue":          allTrue,
	"anytrue":          anyTrue,
	"base64decode":     base64Decode,
	"base64encode":     encoding.Base64EncodeFunc,
	"base64sha256":     base64SHA256,
	"base64sha512":     base64SHA512,
	"basename":         filesystem.BasenameFunc,
	"ceil":             stdlib.CeilFunc,
	"chomp":            stdlib.ChompFunc,
	"chunklist":        stdlib.ChunklistFunc,
	"cidrcontains":     cidrContains,
	"cidrhost":         cidrHost,
	"cidrnetmask":      cidrNetmask,
	"cidrsubnet":       cidrSubnet,
	"cidrsubnets":      cidrSubnets,
	"coalesce":         collection.CoalesceFunc,
	"coalescelist":     stdlib.CoalesceListFunc,
	"compact":          stdlib.CompactFunc,
	"concat":           stdlib.ConcatFunc,
	"contains":         stdlib.ContainsFunc,
	"csvdecode":        stdlib.CSVDecodeFunc,
	"dirname":          filesystem.DirnameFunc,
	"distinct":         stdlib.DistinctFunc,
	"element":          stdlib.ElementFunc,
	"endswith":         stringTest("suffix", strings.HasSuffix),
	"flatten":          stdlib.FlattenFunc,
	"floor":            stdlib.FloorFunc,
	"format":           stdlib.FormatFunc,
	"formatdate":       stdlib.FormatDateFunc,
	"formatlist":       stdlib.FormatListFunc,
	"indent":           stdlib.IndentFunc,
	"index":            index,
	"join":             stdlib.JoinFunc,
	"jsondecode":       stdlib.JSONDecodeFunc,
	"jsonencode":       stdlib.JSONEncodeFunc,
	"keys":             stdlib.KeysFunc,
	"length":           length,
	"log":              stdlib.LogFunc,
	"lookup":           lookup,
	"lower":            stdlib.LowerFunc,
	"matchkeys":        matchKeys,
	"max":              stdlib.MaxFunc,
	"md5":              crypto.Md5Func,
	"merge":            stdlib.MergeFunc,
	"min":              stdlib.MinFunc,
	"one":              one,
	"parseint":         stdlib.ParseIntFunc,
	"pow":              stdlib.PowFunc,
	"range":            stdlib.RangeFunc,
	"regex":            stdlib.RegexFunc,
	"regexall":         stdlib.RegexAllFunc,
	"replace":          replace,
	"reverse":          stdlib.ReverseListFunc,
	"setintersection":  stdlib.SetIntersectionFunc,
	"setproduct":       stdlib.SetProductFunc,
	"setsubtract":      stdlib.SetSubtractFunc,
	"setunion":         stdlib.SetUnionFunc,
	"sha1":             crypto.Sha1Func,
	"sha256":           crypto.Sha256Func,
	"sha512":           crypto.Sha512Func,
	"signum":           stdlib.SignumFunc,
	"slice":            stdlib.SliceFunc,
	"sort":             stdlib.SortFunc,
	"split":            stdlib.SplitFunc,
	"startswith":       stringTest("prefix", strings.HasPrefix),
	"strcontains":      stringTest("substr", strings.Contains),
	"strrev":           stdlib.ReverseFunc,
	"substr":           stdlib.SubstrFunc,
	"sum":              sum,
	"templatestring":   templateString,
	"textdecodebase64": textDecodeBase64,
	"textencodebase64": textEncodeBase64,
	"timeadd":          stdlib.TimeAddFunc,
	"timecmp":          timeCompare,
	"title":            stdlib.TitleFunc,
	"tobool":           stdlib.MakeToFunc(cty.Bool),
	"tolist":           stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)),
	"tomap":            stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
	"tonumber":         stdlib.MakeToFunc(cty.Number),
	"toset":            stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),
	"tostring":         stdlib.MakeToFunc(cty.String),
	"transpose":        transpose,
	"trim":             stdlib.TrimFunc,
	"trimprefix":       stdlib.TrimPrefixFunc,
	"trimspace":        stdlib.TrimSpaceFunc,
	"trimsuffix":       stdlib.TrimSuffixFunc,
	"upper":            stdlib.UpperFunc,
	"urldecode":        urlDecode,
	"urlencode":        encoding.URLEncodeFunc,
	"uuidv5":           uuid.V5Func,
	"values":           stdlib.ValuesFunc,
	"yamldecode":       yaml.YAMLDecodeFunc,
	"yamlencode":       yaml.YAMLEncodeFunc,
	"zipmap":           stdlib.ZipmapFunc,
}

// others are the remaining functions that every supported engine has. They read files, the clock or
// marks, or catch errors. The bytes of base64gzip depend on the compiler that built the engine.
var others = map[string]arity{
	"abspath": {1, 1}, "base64gzip": {1, 1}, "bcrypt": {1, 2}, "can": {1, 1}, "file": {1, 1}, "filebase64": {1, 1}, "filebase64sha256": {1, 1},
	"filebase64sha512": {1, 1}, "fileexists": {1, 1}, "filemd5": {1, 1}, "fileset": {2, 2}, "filesha1": {1, 1}, "filesha256": {1, 1},
	"filesha512": {1, 1}, "issensitive": {1, 1}, "nonsensitive": {1, 1}, "pathexpand": {1, 1}, "plantimestamp": {0, 0}, "rsadecrypt": {2, 2},
	"sensitive": {1, 1}, "templatefile": {2, 2}, "timestamp": {0, 0}, "try": {1, math.MaxInt}, "uuid": {0, 0},
}

// arity is how many arguments a function takes.
type arity struct{ least, most int }

// Miscounts reports whether a well-known function that is not pure cannot take so many arguments.
func Miscounts(name string, arguments int) bool {
	takes, known := others[name]
	return known && (arguments < takes.least || arguments > takes.most)
}

// notEverywhere are the pure functions that some supported engine lacks.
var notEverywhere = []string{"cidrcontains", "templatestring", "urldecode"}

// Catalog tells which functions one engine has.
type Catalog struct {
	listed func() ([]string, error)
}

// NewCatalog makes a catalog. list asks the engine, at most once, and only for a name that not every engine has.
func NewCatalog(list func() ([]string, error)) *Catalog {
	return &Catalog{listed: sync.OnceValues(list)}
}

// Lacks reports whether the engine is sure to have no function of that name. Those of providers are not checked.
func (c *Catalog) Lacks(name string) bool {
	if name = Bare(name); strings.HasPrefix(name, "provider::") || IsCommon(name) && !slices.Contains(notEverywhere, name) {
		return false
	}
	names, err := c.listed()
	return err == nil && !slices.Contains(names, name) // an engine that cannot tell will complain by itself
}

// Names lists the engine's functions.
func (c *Catalog) Names() []string {
	names, _ := c.listed()
	return names
}

// Bare is a function's name without the namespace core::, which changes nothing.
func Bare(name string) string { return strings.TrimPrefix(name, "core::") }

// IsCommon reports whether name is a well-known function of the engines.
func IsCommon(name string) bool {
	_, ok := pure[name]
	_, other := others[name]
	return ok || other
}

// Pure lists the functions that Call computes.
func Pure() []string { return slices.Sorted(maps.Keys(pure)) }

// Parameter is the type that a pure function takes at a position. It is dynamic if it takes any, or is not pure.
func Parameter(name string, position int) cty.Type {
	if f, ok := pure[Bare(name)]; ok && position < len(f.Params()) {
		return f.Params()[position].Type
	} else if ok && f.VarParam() != nil {
		return f.VarParam().Type
	}
	return cty.DynamicPseudoType
}

// Computes reports whether Call gives the engine's result for these arguments, as far as they are
// known. It excludes the few on which the engines, or versions of their libraries, disagree.
func Computes(name string, args []cty.Value) bool {
	if _, ok := pure[name]; !ok || len(args) == 0 {
		return ok
	}
	switch last := args[len(args)-1]; name {
	case "contains":
		return !last.IsNull()
	case "signum":
		number, err := convert.Convert(last, cty.Number)
		return err != nil || !number.IsKnown() || gocty.FromCtyValue(number, new(int)) == nil
	case "templatestring":
		return isPureTemplate(args)
	case "yamldecode": // later versions can merge a sequence of maps
		if last.IsKnown() && !last.IsNull() && last.Type() == cty.String && strings.Contains(last.AsString(), "<<") {
			_, err := Call(name, args)
			return err == nil
		}
	}
	return true
}

// Call computes a pure function. If an argument is unknown, so is the result, and an error is one
// that any value in its place would give.
func Call(name string, args []cty.Value) (cty.Value, error) {
	// HCL's own call converts the arguments and words the errors as it does in the engine.
	call := &hclsyntax.FunctionCallExpr{Name: name}
	known := true
	for _, arg := range args {
		if !arg.IsWhollyKnown() {
			arg, known = cty.DynamicVal, false
		}
		call.Args = append(call.Args, &hclsyntax.LiteralValueExpr{Val: arg})
	}
	result, problems := call.Value(&hcl.EvalContext{Functions: pure})
	if problems.HasErrors() {
		return cty.NilVal, fmt.Errorf("%s failed: %s", name, reason(name, problems[0]))
	}
	if !known { // the known arguments may suggest a type that the others then change
		return cty.UnknownVal(ResultType(name, len(args))), nil
	}
	return result, nil
}

func reason(name string, problem *hcl.Diagnostic) string {
	if extra, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](problem); ok {
		if crash, ok := errors.AsType[function.PanicError](extra.FunctionCallError()); ok {
			return fmt.Sprint(crash.Value) // without the stack
		}
	}
	text := strings.TrimPrefix(problem.Detail, fmt.Sprintf("Call to function %q failed: ", name))
	return strings.TrimSuffix(text, ".")
}

// define makes a function with a fixed number of arguments, none of them null. A result of
// cty.DynamicPseudoType may have any type.
func define(result cty.Type, impl func(args []cty.Value) (cty.Value, error), params ...function.Parameter) function.Function {
	return function.New(&function.Spec{
		Params: params,
		Type:   function.StaticReturnType(result),
		Impl:   func(args []cty.Value, _ cty.Type) (cty.Value, error) { return impl(args) },
	})
}

func param(name string, ty cty.Type) function.Parameter {
	return function.Parameter{Name: name, Type: ty}
}
