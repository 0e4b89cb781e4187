package folder

import (
	"maps"
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/engine"
	"firn/internal/graph"
	"firn/internal/rounds"
	"firn/internal/source/config"
	"firn/internal/source/hclfile"
	"firn/internal/source/tffiles"
)

// InstalledModules lists the engine modules that init has installed.
func (f *Folder) InstalledModules() (modules []rounds.Module) {
	for _, installed := range f.workspace.InstalledModules() {
		modules = append(modules, rounds.Module(installed))
	}
	return modules
}

// engineModule describes the installed module of a call, or gives nil.
func (f *Folder) engineModule(name string) *config.EngineModule {
	return f.rememberModule(name, func() map[string]*tffiles.Files {
		tree := map[string]*tffiles.Files{}
		for _, installed := range f.InstalledModules() {
			if installed.Key != name && !strings.HasPrefix(installed.Key, name+".") {
				continue
			}
			// init reports a module that cannot be read.
			if files, err := tffiles.Load(hclfile.In(f.Dir, installed.Dir), f.Session().Engine.Can(engine.ReadTofuFiles), nil, nil); err == nil {
				tree[strings.TrimPrefix(installed.Key[len(name):], ".")] = files
			}
		}
		return tree
	})
}

// localModule describes the module in a local folder, which need not be installed, or gives nil.
func (f *Folder) localModule(source string) *config.EngineModule {
	if !tffiles.IsLocal(source) {
		return nil
	}
	return f.rememberModule(source, func() map[string]*tffiles.Files {
		return tffiles.LoadModule(hclfile.In(f.Dir, source), f.Session().Engine.Can(engine.ReadTofuFiles))
	})
}

func (f *Folder) rememberModule(key string, load func() map[string]*tffiles.Files) *config.EngineModule {
	if f.engineModules == nil {
		f.engineModules = map[string]*config.EngineModule{}
	}
	if _, ok := f.engineModules[key]; !ok {
		f.engineModules[key] = describeModule(load())
	}
	return f.engineModules[key]
}

// describeModule sums up a module and those that it calls, which are keyed as by tffiles.LoadModule.
func describeModule(tree map[string]*tffiles.Files) *config.EngineModule {
	if tree[""] == nil {
		return nil
	}
	module := &config.EngineModule{Variables: tree[""].Variables, Shaping: tree[""].ShapingVariables(), Resources: map[string]graph.InnerResource{}}
	for _, key := range slices.Sorted(maps.Keys(tree)) {
		prefix := ""
		if key != "" {
			prefix = "module." + strings.ReplaceAll(key, ".", ".module.") + "."
		}
		module.Unsteady = module.Unsteady || tree[key].Unsteady
		for _, b := range tree[key].Blocks {
			if provider, _, _ := strings.Cut(b.Provider, "."); provider != "" && !slices.Contains(module.Providers, provider) && !tree[""].Configures(provider) {
				module.Providers = append(module.Providers, provider)
			}
			_, secret := b.Setting("sensitive")
			module.HasSecrets = module.HasSecrets || b.Kind == string(addr.Output) && secret
			module.OwnProviders = module.OwnProviders || b.Kind == string(addr.Provider) && tree[key].Configures(strings.TrimPrefix(b.Address, "provider."))
			if b.Kind == string(addr.Output) && key == "" {
				module.Outputs = append(module.Outputs, b.Name)
			} else if b.Kind == string(addr.Resource) {
				module.Resources[prefix+b.Address] = graph.InnerResource{Guards: b.Guards(), Triggers: b.GraphTriggers()}
			}
		}
	}
	return module
}

// readBySources describes the variables and locals that the sources and versions of the calls in *.tf
// files are made from, so that init runs again when one changes.
func (f *Folder) readBySources(e *Evaluation) (values []string) {
	var queue []string
	for _, b := range f.Files.Blocks {
		for _, s := range b.Settings {
			if b.Kind == string(addr.Module) && (s.Name == "source" || s.Name == "version") {
				queue = append(queue, s.Reads...)
			}
		}
	}
	for seen := map[string]bool{}; len(queue) > 0; queue = queue[1:] {
		read, text := addr.BlockOf(queue[0]), ""
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		isPublic := func(v *config.Variable) bool { return v.Name == read.Name && !v.IsSecret() }
		if value, ok := f.Values()[read.Name]; ok && read.Kind == addr.Variable && slices.ContainsFunc(e.Config.Variables, isPublic) {
			text = graph.Format(value)
		} else if local := f.Files.Block(queue[0]); local != nil && read.Kind == addr.Local {
			text, queue = local.Settings[0].Text, append(queue, local.Reads...)
		} else if local := e.Graph.Block(read); local != nil && read.Kind == addr.Local && local.IsComplete() {
			text = graph.Native(local.Body.Argument("value"))
		}
		values = append(values, queue[0]+" = "+text)
	}
	return values
}
