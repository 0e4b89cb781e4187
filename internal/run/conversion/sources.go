package conversion

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"firn/internal/addr"
	"firn/internal/convert"
	"firn/internal/diag"
	"firn/internal/run/folder"
	"firn/internal/source/envs"
	"firn/internal/source/hclfile"
	"firn/internal/source/tffiles"
)

// sources are a project's files in the engine's language, those of every environment included.
type sources struct {
	translated []string
	// The others stay as they are.
	declaring, overriding []string
	// ownBackends says that an environment may have the default workspace, whatever its name is.
	ownBackends bool
}

// keptBefore is the stem of a file that an earlier conversion has left.
var keptBefore = regexp.MustCompile(`^` + KeptStem + `(-\d+)?$`)

func findSources(f *folder.Folder, keep []string) (*sources, error) {
	for _, name := range keep {
		if !slices.Contains(f.Files.Paths, hclfile.In(f.Dir, name)) {
			return nil, diag.Errorf(diag.Range{}, "-keep names %s, which is no *.tf file of this project", name)
		}
	}
	s := &sources{ownBackends: f.Files.Backend == "cloud" || f.Files.Backend == "remote"}
	for _, path := range f.Files.Paths {
		stem, extension, ok := tffiles.SplitName(filepath.Base(path))
		switch {
		case !ok || stem == "override" || strings.HasSuffix(stem, "_override"):
			s.overriding = append(s.overriding, path)
		case strings.HasSuffix(extension, ".json"), keptBefore.MatchString(stem), slices.ContainsFunc(keep, func(name string) bool { return hclfile.In(f.Dir, name) == path }):
			s.declaring = append(s.declaring, path)
		default:
			s.translated = append(s.translated, path)
			for _, twin := range []string{stem + ".tf", stem + ".tofu"} {
				if _, err := os.Lstat(filepath.Join(f.Dir, twin)); err == nil && twin != filepath.Base(path) {
					return nil, diag.Errorf(diag.Range{File: path}, "%s is one of two files of which each engine reads another", filepath.Base(path)).
						WithFix("Remove %s, which this engine does not read.", twin)
				}
			}
		}
	}
	if len(s.translated) == 0 {
		return nil, diag.Errorf(diag.Range{}, "%s has no *.tf file to convert", f.Dir).WithFix("Name the folder with -chdir. Override files, *.tf.json and %s.tf stay as they are.", KeptStem)
	}
	all, err := envs.List(f.Dir)
	for _, env := range all {
		s.ownBackends = s.ownBackends || env.BackendFile != "" || env.NixFile != ""
		s.overriding = append(s.overriding, env.LocalFile, env.OverrideFile)
	}
	return s, err
}

var localName = regexp.MustCompile(`\blocal\s*\.\s*([\pL\pN_-]+)`)

var word = regexp.MustCompile(`[\pL\pN_-]+`)

// wordsInModules lists the words of the project's Nix and Nickel files that may read locals, in any
// environment. Such code can reach a local in many ways, but it has to name it.
func wordsInModules(f *folder.Folder) (words []string) {
	paths, _ := fs.Glob(os.DirFS(f.Dir), "envs/*") // the patterns are well formed
	inNickel, _ := fs.Glob(os.DirFS(f.Dir), "*.ncl")
	for _, read := range f.Reads(nil) {
		paths = append(paths, read.Name)
	}
	for _, path := range append(paths, inNickel...) {
		if extension := filepath.Ext(path); extension == ".nix" || extension == ".ncl" {
			text, _ := os.ReadFile(hclfile.In(f.Dir, path)) // a file that was only looked for has no words
			if found := word.FindAllString(string(text), -1); slices.Contains(found, "local") {
				words = append(words, found...)
			}
		}
	}
	return words
}

var overridable = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "resource", LabelNames: []string{"type", "name"}}, {Type: "data", LabelNames: []string{"type", "name"}},
	{Type: "ephemeral", LabelNames: []string{"type", "name"}}, {Type: "module", LabelNames: []string{"name"}},
	{Type: "provider", LabelNames: []string{"name"}}, {Type: "output", LabelNames: []string{"name"}},
	{Type: "variable", LabelNames: []string{"name"}}, {Type: "locals"},
}}

// describe tells a translation what the files that stay have to do with it.
func (s *sources) describe(in *convert.Input) error {
	in.EnvIsWorkspace, in.Overridden, in.Fixed = !s.ownBackends, map[addr.Block][]string{}, map[addr.Block]bool{}
	for _, path := range slices.Concat(s.declaring, s.overriding) {
		if path == "" {
			continue
		}
		source, err := hclfile.Read(path)
		if err != nil {
			return err
		}
		// A name that is not read after all costs no more than a local with its exact type.
		for _, match := range localName.FindAllSubmatch(source.Text, -1) {
			in.Exposed = append(in.Exposed, string(match[1]))
		}
		if slices.Contains(s.declaring, path) {
			continue
		}
		body, problems := source.Parse(strings.HasSuffix(path, ".json"))
		if problems != nil {
			return problems
		}
		_, _, isEngines := tffiles.SplitName(filepath.Base(path))
		note := func(address addr.Block, arguments ...string) {
			in.Overridden[address] = append(append([]string{}, in.Overridden[address]...), arguments...)
			in.Fixed[address] = in.Fixed[address] || isEngines
		}
		content, rest, _ := body.PartialContent(overridable)
		for _, b := range append(content.Blocks, &hcl.Block{Type: "locals", Body: rest}) {
			attributes, _ := b.Body.JustAttributes() // it also gives those that stand beside nested blocks
			if b.Type != "locals" {
				note(convert.AddressOf(b.Type, b.Labels), slices.Collect(maps.Keys(attributes))...)
				continue
			}
			for name := range attributes {
				note(addr.Block{Kind: addr.Local, Name: name}, name)
			}
		}
	}
	return nil
}
