package view

import (
	"encoding/xml"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"firn/internal/diag"
	"firn/internal/test"
)

// explain is diagnostics as Diagnostic writes them.
func (v *View) explain(list diag.List, color ink) string {
	var text strings.Builder
	aside := &View{Err: &text, dir: v.dir, errInk: color}
	for _, d := range list {
		aside.Diagnostic(d)
	}
	return text.String()
}

// Test writes the line of one test, and why it has failed.
func (v *View) Test(r test.Result) {
	status := v.outInk.colored(ansi.Green, "ok  ")
	if len(r.Failures) > 0 {
		status = v.outInk.colored(ansi.Red, "FAIL")
	}
	line := strings.TrimSpace(fmt.Sprintf("%s  %s", printable(v.Path(r.File)), printable(r.Name)))
	line = fmt.Sprintf("%s  %s  %s\n", status, line, v.outInk.faint(fmt.Sprintf("(%.1fs)", r.Duration.Seconds())))
	if len(r.Failures) > 0 {
		line += "\n" + indent(v.explain(r.Failures, v.outInk))
	}
	v.write(v.Out, line)
}

// FailedTests counts the tests that have failed.
func FailedTests(results []test.Result) (n int) {
	for _, r := range results {
		if len(r.Failures) > 0 {
			n++
		}
	}
	return n
}

// TestSummary ends the lines of Test.
func (v *View) TestSummary(results []test.Result) {
	failed := FailedTests(results)
	v.Printf("\n%s\n", v.outInk.bold(fmt.Sprintf("%d passed, %d failed.", len(results)-failed, failed)))
}

func statusOf(failed bool) string {
	if failed {
		return "fail"
	}
	return "pass"
}

// TestJSON writes one test as a line of JSON.
func (v *View) TestJSON(r test.Result) error {
	return v.JSON(struct {
		Type        string        `json:"type"`
		File        string        `json:"file"`
		Line        int           `json:"line"`
		Name        string        `json:"name"`
		Status      string        `json:"status"`
		Seconds     float64       `json:"seconds"`
		Diagnostics []findingJSON `json:"diagnostics"`
	}{"test", v.Path(r.File), r.At.Line, r.Name, statusOf(len(r.Failures) > 0), r.Duration.Round(time.Millisecond).Seconds(), v.findingsJSON(r.Failures, r.Warnings)}, false)
}

// TestSummaryJSON ends the lines of TestJSON. err is what has kept tests from running, if anything has.
func (v *View) TestSummaryJSON(results []test.Result, err error) error {
	failed := FailedTests(results)
	return v.JSON(struct {
		Type        string        `json:"type"`
		Status      string        `json:"status"`
		Passed      int           `json:"passed"`
		Failed      int           `json:"failed"`
		Diagnostics []findingJSON `json:"diagnostics"`
	}{"summary", statusOf(failed > 0 || err != nil), len(results) - failed, failed, v.findingsJSON(diag.From(err))}, false)
}

type (
	junitCounts struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
	}
	junitSuites struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []*junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		Name string `xml:"name,attr"`
		junitCounts
		Cases []junitCase `xml:"testcase"`
	}
	junitCase struct {
		Name    string        `xml:"name,attr"`
		Class   string        `xml:"classname,attr"`
		File    string        `xml:"file,attr"`
		Line    int           `xml:"line,attr"`
		Time    string        `xml:"time,attr"`
		Failure *junitFailure `xml:"failure"`
	}
	junitFailure struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

// JUnit is a report with a suite for each file.
func (v *View) JUnit(results []test.Result) ([]byte, error) {
	report := junitSuites{junitCounts: junitCounts{len(results), FailedTests(results)}}
	for _, r := range results {
		file := v.Path(r.File)
		if n := len(report.Suites); n == 0 || report.Suites[n-1].Name != file {
			report.Suites = append(report.Suites, &junitSuite{Name: file})
		}
		suite := report.Suites[len(report.Suites)-1]
		entry := junitCase{Name: r.Name, Class: file, File: file, Line: r.At.Line, Time: fmt.Sprintf("%.3f", r.Duration.Seconds())}
		if suite.Tests++; len(r.Failures) > 0 {
			suite.Failures++
			entry.Failure = &junitFailure{r.Failures[0].Summary, v.explain(r.Failures, false)}
		}
		suite.Cases = append(suite.Cases, entry)
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, text), err
}
