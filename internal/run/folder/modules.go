package folder

import (
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/engine"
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

// engineModule reads what an installed module offers and uses.
func (f *Folder) engineModule(name string) *config.EngineModule {
	if module, ok := f.engineModules[name]; ok {
		return module
	}
	var module *config.EngineModule
	var providers []string
	for _, installed := range f.InstalledModules() {
		if installed.Key != name && !strings.HasPrefix(installed.Key, name+".") {
			continue
		}
		files, err := tffiles.Load(hclfile.In(f.Dir, installed.Dir), f.Session().Engine.Can(engine.ReadTofuFiles), nil, nil)
		if err != nil {
			continue // init reports it
		}
		if installed.Key == name {
			module = &config.EngineModule{Variables: files.Variables}
		}
		for _, b := range files.Blocks {
			if b.Kind == string(addr.Output) && installed.Key == name {
				module.Outputs = append(module.Outputs, b.Name)
			} else if provider, _, _ := strings.Cut(b.Provider, "."); provider != "" && !slices.Contains(providers, provider) {
				providers = append(providers, provider)
			}
		}
	}
	if module != nil {
		module.Providers = providers
	}
	if f.engineModules == nil {
		f.engineModules = map[string]*config.EngineModule{}
	}
	f.engineModules[name] = module
	return module
}
