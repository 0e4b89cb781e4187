package project

import (
	"slices"
	"strings"

	"firn/internal/addr"
	"firn/internal/engine"
	"firn/internal/engine/workspace"
	"firn/internal/source/config"
	"firn/internal/source/hclfile"
	"firn/internal/source/tffiles"
)

// InstalledModules lists the engine modules that init has installed.
func (p *Project) InstalledModules() []workspace.InstalledModule {
	return p.workspace.InstalledModules()
}

// engineModule reads what an installed module offers and uses.
func (p *Project) engineModule(name string) *config.EngineModule {
	if module, ok := p.engineMod[name]; ok {
		return module
	}
	var module *config.EngineModule
	var providers []string
	for _, installed := range p.InstalledModules() {
		if installed.Key != name && !strings.HasPrefix(installed.Key, name+".") {
			continue
		}
		files, err := tffiles.Load(hclfile.In(p.Dir, installed.Dir), p.Session().Engine.Can(engine.ReadTofuFiles), nil, nil)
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
	if p.engineMod == nil {
		p.engineMod = map[string]*config.EngineModule{}
	}
	p.engineMod[name] = module
	return module
}
