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
			if provider, _, _ := strings.Cut(b.Provider, "."); provider != "" && !slices.Contains(module.Providers, provider) {
				module.Providers = append(module.Providers, provider)
			}
			if b.Kind == string(addr.Output) && key == "" {
				module.Outputs = append(module.Outputs, b.Name)
			} else if b.Kind == string(addr.Resource) {
				module.Resources[prefix+b.Address] = graph.InnerResource{Guards: b.Guards(), Triggers: b.GraphTriggers()}
			}
		}
	}
	return module
}
