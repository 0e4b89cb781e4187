package engine

import (
	"regexp"
	"strings"

	"firn/internal/diag"
)

// The engine gives its diagnostics no codes. This file is the only one that knows their wording.

// Kind says what a diagnostic is about.
type Kind uint8

// The kinds of diagnostic.
const (
	Unclassified      Kind = iota
	Targeting              // only warns that -target or -exclude is in use
	UndeclaredValue        // only warns of a value in a variables file that no variable takes
	CheckUndecided         // only warns that a check waits for the apply
	NothingToApply         // Terraform refuses to apply a refresh that found only unknown outputs
	Halted                 // follows an interrupt
	StateLocked            // the state's lock could not be taken
	StateNotSaved          // the backend did not take the state of an apply
	StalePlan              // the state has changed since the plan
	UnknownInstances       // a for_each, count or enabled is not known yet; Subject says which
	DestroyPrevented       // prevent_destroy stops a change; Subject is the object's address
	MissingIndex           // a collection lacks a key
	ProvisionerFailed      // a local-exec command failed
	NeedsInit              // a provider that the state or the configuration needs is not installed
	BackendChanged         // init wants -migrate-state or -reconfigure
	NoSuchWorkspace        // the backend does not have the selected workspace yet
	PinnedVersionGone      // the lock file's version cannot be had; Subject is the provider's source
	ChecksumMismatch       // the lock file does not know the package; Subject is the provider's source
	ProviderNotFound       // init cannot get a provider for another reason; Subject is its source
	DiskFull
	ProviderEnded
	Unreachable // a backend or a provider's server does not answer
)

// wordings is tried in order, on a diagnostic's summary and detail, each on one line. The first group
// that matches anything is the diagnostic's Subject.
var wordings = []struct {
	kind    Kind
	pattern *regexp.Regexp
}{
	{Targeting, regexp.MustCompile(`^(?:Resource targeting is in effect|Applied changes may be incomplete)\n`)},
	{UndeclaredValue, regexp.MustCompile(`^Values? for undeclared variables?\n`)},
	{CheckUndecided, regexp.MustCompile(`^Check block assertion known after apply\n`)},
	{NothingToApply, regexp.MustCompile(`^Cannot apply non-applyable plan\n`)},
	{Halted, regexp.MustCompile(`^execution halted\n`)},
	{StateLocked, regexp.MustCompile(`^Error (?:acquiring|locking) (?:the )?state`)},
	{StateNotSaved, regexp.MustCompile(`^Failed to persist state to backend\n`)},
	{StalePlan, regexp.MustCompile(`^Saved plan is stale\n`)},
	{UnknownInstances, regexp.MustCompile(`^Invalid (for_each|count|enabled) argument\n.*(?:until|after) (?:the )?apply`)},
	{DestroyPrevented, regexp.MustCompile(`\nResource (?:instance )?(.+?) has (?:lifecycle\.)?prevent_destroy`)},
	{MissingIndex, regexp.MustCompile(`^Invalid index\n`)},
	{ProvisionerFailed, regexp.MustCompile(`^local-exec provisioner error\nError running command`)},
	{BackendChanged, regexp.MustCompile(`-migrate-state|approval for state migration`)},
	{NoSuchWorkspace, regexp.MustCompile(`selected workspace`)},
	{PinnedVersionGone, regexp.MustCompile(`provider (\S+): (?:the previously-selected version|locked provider .* does not match)`)},
	{ChecksumMismatch, regexp.MustCompile(`Error while installing (\S+) v.*checksums previously recorded`)},
	{ProviderNotFound, regexp.MustCompile(`(?:Could not (?:resolve|retrieve the list of available versions for) provider|Error while installing) ([^\s:]+(?::\d+/[^\s:]+)?)|^Incompatible provider version\nProvider (\S+)`)},
	{NeedsInit, regexp.MustCompile(`^.*(?:rovider|lock file|plugin).*\n.* init`)},
	{DiskFull, diskFull},
	{ProviderEnded, regexp.MustCompile(`Plugin did not respond|Plugin error|rpc error: code = Unavailable|Unrecognized remote plugin message|plugin exited before|GRPCProvider\)\.\w+ request was cancelled`)},
	{Unreachable, unreachable},
}

// These two faults may also lie behind a diagnostic of another kind.
var (
	diskFull    = regexp.MustCompile(`no space left on device|disk quota exceeded`)
	unreachable = regexp.MustCompile(`connection refused|connection reset|bad connection|broken pipe|terminating connection|no such host|i/o timeout|(?:^|: |unexpected )EOF\n?$`)
)

// Other text of the engine that firn reads.
var (
	// engineCommand is advice to run one of the commands that firn has too.
	engineCommand = regexp.MustCompile("(^|[\\s\"'`])(?:tofu|terraform)(\\s+(?:init|plan|apply|destroy|output|show|state|import|force-unlock)\\b)")
	lockField     = regexp.MustCompile(`(?m)^\s+(ID|Operation|Who|Created):[ \t]+(.+)$`)
	// commandOutcome follows the command in a provisioner's error, and comes before its output.
	commandOutcome = regexp.MustCompile(`': (exit status \d+|signal: [a-z ]+)\. Output:`)
	planSummary    = regexp.MustCompile(`(?m)^Plan: `)
)

const (
	suppressedOutput = "(output suppressed due to " // in place of what a provisioner with a secret prints
	crashBanner      = " CRASH !"
	emptyPlanText    = "No changes."
	// The engine asks these while it copies a state to another backend.
	questionStart, questionEnd = "Do you want", "Enter a value:"
	emptyDestination           = "No existing state was found in the newly configured"
)

// SaysNoChanges reports whether the engine's text of a plan, without colour, calls the plan empty.
func SaysNoChanges(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), emptyPlanText)
}

// HasPlanSummary reports whether the engine's text of a plan, without colour, counts its changes.
func HasPlanSummary(text string) bool { return planSummary.MatchString(text) }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (d Diagnostic) text() string { return oneLine(d.Summary) + "\n" + oneLine(d.Detail) }

func (k Kind) onlyWarns() bool { return k == Targeting || k == UndeclaredValue || k == CheckUndecided }

// classified is d with its Kind and Subject.
func (d Diagnostic) classified() Diagnostic {
	text := d.text()
	for _, wording := range wordings {
		if match := wording.pattern.FindStringSubmatch(text); match != nil && d.Warning == wording.kind.onlyWarns() {
			d.Kind, d.Subject = wording.kind, strings.Join(match[1:], "")
			break
		}
	}
	return d
}

// advise replaces the engine's advice, which would bypass firn, and adds some where it gives none.
func (d Diagnostic) advise(out *diag.Diagnostic) {
	out.Detail = engineCommand.ReplaceAllString(out.Detail, "${1}firn$2")
	if d.Summary == "EOF" { // all that the engine says of a backend that hangs up
		out.Summary = "a connection was closed: EOF"
	}
	switch text := d.text(); {
	case diskFull.MatchString(text):
		out.Fix = "Free some space on the disk."
	case d.Kind == ProviderEnded:
		out.Fix = "A provider's process has ended. Run the command again; if it ends again, TF_LOG=debug shows why."
	case unreachable.MatchString(text):
		out.Fix = "Check that the backend and the providers' servers can be reached, and run the command again."
	case d.Kind == StateLocked:
		explainLock(out)
	case d.Kind == StalePlan:
		out.Detail, out.Fix = "Another run changed the state after this plan was made. The plan was not applied.", "Plan again."
	case d.Kind == PinnedVersionGone:
		out.Summary = "the version of " + d.Subject + " that " + LockFile + " pins cannot be used"
		out.Fix = "Run `firn init -upgrade` to pin a version that is at hand and that the configuration allows. " +
			"If no environment uses this provider any more, delete its entry from that file."
	case d.Kind == ChecksumMismatch:
		out.Summary = "the package of " + d.Subject + " has none of the checksums in " + LockFile
		out.Fix = "If that file was made on another platform, add this one's checksums with `firn tofu providers lock`. " +
			"If the provider was built anew, as by nixpkgs, and you trust it, delete its entry from that file."
	}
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
