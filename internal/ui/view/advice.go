package view

import (
	"regexp"
	"strings"

	"firn/internal/diag"
)

var (
	// engineCommand finds the engine's advice to run one of the commands that firn has too.
	engineCommand = regexp.MustCompile("(^|[\\s\"'`])(?:tofu|terraform)(\\s+(?:init|plan|apply|destroy|output|show|state|import|force-unlock)\\b)")
	lockField     = regexp.MustCompile(`(?m)^\s+(ID|Operation|Who|Created):[ \t]+(.+)$`)
)

// troubles are faults of the surroundings, which the engine reports with no advice.
var troubles = []struct {
	sign *regexp.Regexp
	fix  string
}{
	{regexp.MustCompile(`no space left on device|disk quota exceeded`), "Free some space on the disk."},
	{regexp.MustCompile(`Plugin did not respond|Plugin error|rpc error: code = Unavailable|Unrecognized remote plugin message|plugin exited before|GRPCProvider\)\.\w+ request was cancelled`),
		"A provider's process has ended. Run the command again; if it ends again, TF_LOG=debug shows why."},
	{regexp.MustCompile(`connection refused|connection reset|bad connection|broken pipe|terminating connection|no such host|i/o timeout|(: |unexpected )EOF$`),
		"Check that the backend and the providers' servers can be reached, and run the command again."},
}

// inOurWords turns the engine's advice, which would bypass firn, into advice that works here.
func inOurWords(original *diag.Diagnostic) *diag.Diagnostic {
	d := *original
	if d.Fix != "" { // only firn's own diagnostics have one
		return &d
	}
	d.Detail = engineCommand.ReplaceAllString(d.Detail, "${1}firn$2")
	if d.Summary == "EOF" { // all that the engine says of a backend that hangs up
		d.Summary = "a connection was closed: EOF"
	}
	text := strings.Join(strings.Fields(d.Summary+" "+d.Detail), " ")
	for _, trouble := range troubles {
		if trouble.sign.MatchString(text) {
			d.Fix = trouble.fix
			return &d
		}
	}
	switch d.Summary {
	case "Error acquiring the state lock":
		explainLock(&d)
	case "Saved plan is stale":
		d.Detail = "Another run changed the state after this plan was made. The plan was not applied."
		d.Fix = "Plan again."
	}
	return &d
}

func explainLock(d *diag.Diagnostic) {
	lock := map[string]string{}
	for _, field := range lockField.FindAllStringSubmatch(d.Detail, -1) {
		lock[field[1]] = strings.TrimSpace(field[2])
	}
	if lock["ID"] == "" { // no other holder: the backend itself failed
		d.Detail, _, _ = strings.Cut(d.Detail, "\n\n")
		d.Fix = "If another run holds the lock, wait for it, or pass -lock-timeout=5m. If not, check that the backend can be reached and written."
		return
	}
	d.Summary = "the state is locked by another run"
	d.Detail = lock["Who"] + " has held it since " + lock["Created"] + " (" + strings.ToLower(strings.TrimPrefix(lock["Operation"], "OperationType")) + ")."
	d.Fix = "Wait for that run, or pass -lock-timeout=5m. If you are sure that it has died, run `firn force-unlock " + lock["ID"] + "`."
}
