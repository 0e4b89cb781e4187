# As much of flake-parts as firn's module needs.
{
  outputs = _: {
    lib.mkFlake = { inputs }: module:
      let
        inherit (inputs.nixpkgs) lib;
        inherit (lib) mkOption types;
        mkPerSystemOption = declarations: mkOption { type = types.deferredModule; apply = module: { imports = [ declarations module ]; }; };

        kinds = { apps = types.raw; checks = types.package; devShells = types.package; };
        outputs.options = builtins.mapAttrs (_: type: mkOption { type = types.lazyAttrsOf type; default = { }; }) kinds;
        inherit (lib.evalModules {
          specialArgs = { inherit (inputs) self; flake-parts-lib = { inherit mkPerSystemOption; }; };
          modules = [ module { options.systems = mkOption { }; } ];
        }) config;
        perSystem = system: (lib.evalModules {
          modules = [ outputs config.perSystem { _module.args.pkgs = inputs.nixpkgs.legacyPackages.${system}; } ];
        }).config;
      in
      builtins.mapAttrs (kind: _: lib.genAttrs config.systems (system: (perSystem system).${kind})) kinds;
  };
}
