package functions

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
)

func stringTest(part string, test func(s, part string) bool) function.Function {
	return define(cty.Bool, func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(args[0].AsString(), args[1].AsString())), nil
	}, param("str", cty.String), param(part, cty.String))
}

var base64SHA256, base64SHA512 = base64Hash(sha256.New), base64Hash(sha512.New)

func base64Hash(start func() hash.Hash) function.Function {
	return define(cty.String, func(args []cty.Value) (cty.Value, error) {
		h := start()
		h.Write([]byte(args[0].AsString()))
		return cty.StringVal(base64.StdEncoding.EncodeToString(h.Sum(nil))), nil
	}, param("str", cty.String))
}

// replace takes text between slashes as a regular expression.
var replace = define(cty.String, func(args []cty.Value) (cty.Value, error) {
	if old := args[1].AsString(); len(old) > 1 && old[0] == '/' && old[len(old)-1] == '/' {
		return stdlib.RegexReplace(args[0], cty.StringVal(old[1:len(old)-1]), args[2])
	}
	return stdlib.Replace(args[0], args[1], args[2])
}, param("str", cty.String), param("substr", cty.String), param("replace", cty.String))

// base64Decode is not that of go-cty-funcs, which logs what it decoded when it fails. That may be a secret.
var base64Decode = define(cty.String, func(args []cty.Value) (cty.Value, error) {
	decoded, err := base64.StdEncoding.DecodeString(args[0].AsString())
	if err == nil && !utf8.Valid(decoded) {
		err = errors.New("the decoded bytes are not valid UTF-8")
	}
	return cty.StringVal(string(decoded)), err
}, param("str", cty.String))

var urlDecode = define(cty.String, func(args []cty.Value) (cty.Value, error) {
	text, err := url.QueryUnescape(args[0].AsString())
	return cty.StringVal(text), err
}, param("str", cty.String))

// inEncoding defines a function of a string and the IANA name of a character encoding.
func inEncoding(impl func(text string, e encoding.Encoding) (string, error)) function.Function {
	return define(cty.String, func(args []cty.Value) (cty.Value, error) {
		e, err := ianaindex.IANA.Encoding(args[1].AsString())
		if err != nil || e == nil {
			return cty.NilVal, fmt.Errorf("%q is not a supported encoding", args[1].AsString())
		}
		text, err := impl(args[0].AsString(), e)
		return cty.StringVal(text), err
	}, param("string", cty.String), param("encoding", cty.String))
}

var textEncodeBase64 = inEncoding(func(text string, e encoding.Encoding) (string, error) {
	encoded, err := e.NewEncoder().Bytes([]byte(text))
	return base64.StdEncoding.EncodeToString(encoded), err
})

var textDecodeBase64 = inEncoding(func(text string, e encoding.Encoding) (string, error) {
	encoded, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return "", err
	}
	text, err = e.NewDecoder().String(string(encoded))
	if err != nil || strings.ContainsRune(text, utf8.RuneError) {
		return "", errors.New("the bytes are not text in that encoding")
	}
	return text, nil
})

var timeCompare = define(cty.Number, func(args []cty.Value) (cty.Value, error) {
	var times [2]time.Time
	for i := range times {
		var err error
		if times[i], err = time.Parse(time.RFC3339, args[i].AsString()); err != nil {
			return cty.NilVal, function.NewArgErrorf(i, "not an RFC 3339 timestamp")
		}
	}
	return cty.NumberIntVal(int64(times[0].Compare(times[1]))), nil
}, param("timestamp_a", cty.String), param("timestamp_b", cty.String))
