package forecast_test

import (
	"testing"

	"firn/internal/rounds/forecast"
)

func TestMalformedPatterns(t *testing.T) {
	for _, pattern := range []string{
		`*`, `a`, `a.b`, `a.b[0]`, `a.b[*]`, `a.b[*`, `a.*`, `*.b`, `a.b["x y.*"]`, `a.b["\"*"]`, `a.b["*`, `*old"]`, `a.é`,
		`module.m`, `module.m[*].a.b`, `module.m["eu"].module.n`, `module.m.a`, `data.a`,
	} {
		if forecast.IsMalformed(pattern) {
			t.Errorf("%s is refused", pattern)
		}
	}
	for _, pattern := range []string{
		``, `module.m[`, `a.b[x]`, `a.b[old-*]`, `*.b[x]`, `a.b['x']`, `a.b["x"`, `a.b[]`, `a..b`, `a.*.`, `a.b.c`, `a.b,a.c`, `a.b a.*`, ` a.b`, `^a\.b.*$`,
	} {
		if !forecast.IsMalformed(pattern) {
			t.Errorf("%s is accepted", pattern)
		}
	}
}
