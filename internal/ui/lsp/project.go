package lsp

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"firn/internal/diag"
	"firn/internal/engine/schema"
)

const (
	rootFile = "infra.nix"
	// typingPause is how long the text must rest before it is evaluated.
	typingPause = 150 * time.Millisecond
	// analysisLimit is how long an evaluation may take.
	analysisLimit = 30 * time.Second
)

// project is a folder with an infra.nix, and what is known of it.
type project struct {
	dir     string
	schemas *schema.Set
	// last is the newest analysis that got as far as the declarations.
	last      *Analysis
	published []string // the files that have diagnostics in the editor

	timer  *time.Timer
	cancel context.CancelFunc // stops the analysis under way

	// found are the diagnostics of the newest analysis, and previewed those of the newest preview.
	found, previewed diag.List
	previewIsCurrent bool
	cancelPreview    context.CancelFunc
}

// projectOf finds the project that a file is part of. A Nix module's folder has an infra.nix too,
// so the nearest folder in which firn has run wins, and failing that the outermost in the repository.
func (s *server) projectOf(file string) *project {
	exists := func(dir, name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil || s.documents[filepath.Join(dir, name)] != nil
	}
	root := ""
	for dir := filepath.Dir(file); ; dir = filepath.Dir(dir) {
		if exists(dir, rootFile) {
			if root = dir; exists(dir, ".firn") || exists(dir, ".terraform.lock.hcl") {
				break
			}
		}
		if exists(dir, ".git") || dir == filepath.Dir(dir) {
			break
		}
	}
	if root != "" && s.projects[root] == nil {
		s.projects[root] = &project{dir: root, schemas: s.Schemas(root), last: &Analysis{}, cancel: func() {}}
	}
	return s.projects[root]
}

// schedule has a project analyzed once the typing pauses, and stops an analysis of older text.
func (s *server) schedule(p *project) {
	if p == nil {
		return
	}
	p.cancel()
	if p.timer == nil {
		p.timer = time.AfterFunc(typingPause, func() { s.analyze(p) })
	} else {
		p.timer.Reset(typingPause)
	}
}

func (s *server) analyze(p *project) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.ctx.Err() != nil {
		return
	}
	current, supersede := context.WithCancel(s.ctx)
	p.cancel()
	p.cancel = supersede
	texts := map[string]string{}
	for file, d := range s.documents {
		texts[file] = d.text
	}
	s.analyses.Go(func() {
		defer supersede()
		limited, stop := context.WithTimeout(current, analysisLimit)
		defer stop()
		analysis, err := s.Analyze(limited, p.dir, texts)
		if limited.Err() != nil {
			err = diag.Errorf(diag.Range{}, "evaluating the project took more than %s", analysisLimit).WithFix("Look for a recursion that never ends.")
		}
		if err != nil {
			analysis = &Analysis{Diagnostics: diag.From(err)}
		}
		schemas := s.Schemas(p.dir)
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if current.Err() == nil {
			s.adopt(p, analysis, schemas)
		}
	})
}

func (s *server) adopt(p *project, analysis *Analysis, schemas *schema.Set) {
	if !schemas.Equal(p.schemas) { // the old set has the types in use decoded already
		p.schemas = schemas
	}
	if len(analysis.Declarations) > 0 || !analysis.Diagnostics.HasErrors() {
		p.last = analysis
	}
	if p.found = analysis.Diagnostics; analysis.HasSystems {
		s.startPreview(p)
	} else if !p.previewIsCurrent {
		p.previewed = nil
	}
	s.publishAll(p)
}

func (s *server) publishAll(p *project) {
	byFile := map[string][]protocol.Diagnostic{}
	for _, file := range p.published {
		byFile[file] = []protocol.Diagnostic{}
	}
	texts := map[string]string{}
	locate := func(at diag.Range) protocol.Location {
		if !filepath.IsAbs(at.File) {
			at = diag.Range{File: filepath.Join(p.dir, rootFile)}
		}
		if _, ok := texts[at.File]; !ok {
			texts[at.File] = s.textOf(at.File)
		}
		return protocol.Location{URI: s.uriOf(at.File), Range: rangeIn(texts[at.File], at)}
	}
	for _, d := range slices.Concat(p.found, p.previewed) {
		place := locate(d.Range)
		file := fileOf(place.URI)
		byFile[file] = append(byFile[file], convert(d, place.Range, locate))
	}
	p.published = nil
	for file, d := range s.documents {
		// An empty list for each open file tells the editor that the analysis is over.
		if d.project == p && byFile[file] == nil {
			byFile[file] = []protocol.Diagnostic{}
		}
	}
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		if len(byFile[file]) > 0 {
			p.published = append(p.published, file)
		}
		s.publish(file, byFile[file])
	}
}

func (s *server) publish(file string, diagnostics []protocol.Diagnostic) {
	params, err := protocol.Marshal(&protocol.PublishDiagnosticsParams{URI: s.uriOf(file), Diagnostics: diagnostics})
	if err == nil {
		// It fails only if the editor has left, which ends the server anyway.
		_ = s.conn.Notify(s.ctx, protocol.MethodTextDocumentPublishDiagnostics, jsonrpc2.RawMessage(params))
	}
}

// textOf is a file's text as the editor shows it.
func (s *server) textOf(file string) string {
	if d := s.documents[file]; d != nil {
		return d.text
	}
	text, _ := os.ReadFile(file) // without it, places fall on the first line
	return string(text)
}

func convert(d *diag.Diagnostic, at protocol.Range, locate func(diag.Range) protocol.Location) protocol.Diagnostic {
	lines := slices.DeleteFunc([]string{d.Summary, d.Detail, d.Fix}, func(line string) bool { return line == "" })
	converted := protocol.Diagnostic{
		Range: at, Severity: protocol.DiagnosticSeverityError, Source: protocol.NewOptional("firn"),
		Message: protocol.String(strings.ToValidUTF8(strings.Join(lines, "\n"), "?")),
	}
	if d.Severity == diag.Warning {
		converted.Severity = protocol.DiagnosticSeverityWarning
	}
	for _, note := range d.Notes {
		if filepath.IsAbs(note.Range.File) {
			converted.RelatedInformation = append(converted.RelatedInformation,
				protocol.DiagnosticRelatedInformation{Location: locate(note.Range), Message: note.Text})
		}
	}
	return converted
}
