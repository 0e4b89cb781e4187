# Instantiates every output of firn's flake and of its templates with a real nixpkgs, and builds nothing.
{ repository, nixpkgsDir, flakePartsDir, terranixDir, libDir }:
let
  system = builtins.currentSystem;
  call = dir: inputs:
    let self = (import (dir + "/flake.nix")).outputs (inputs // { inherit self; }) // { inherit inputs; outPath = source; sourceInfo.outPath = source; };
        source = builtins.path { path = dir; name = "source"; filter = path: _: baseNameOf path != ".git"; };
    in self;

  # A release of nixpkgs before Go 1.26 has another builder, which sets CGO_ENABLED itself.
  olderGo = _: prev: { buildGo126Module = prev.buildGo126Module or (package: prev.buildGoModule (removeAttrs package [ "env" ])); };
  nixpkgs = {
    outPath = nixpkgsDir;
    inherit ((import (nixpkgsDir + "/flake.nix")).outputs { self = nixpkgs; }) lib;
    legacyPackages.${system} = pkgs;
  };
  pkgs = import nixpkgsDir { inherit system; overlays = [ olderGo ]; };
  inherit (nixpkgs) lib;

  firn = call repository { inherit nixpkgs; };
  random = p: p.hashicorp_random or p.random;

  flakeParts = (import (flakePartsDir + "/flake.nix")).outputs { self = flakeParts; nixpkgs-lib.lib = import libDir; };
  parts = flakeParts.lib.mkFlake { inputs = { inherit nixpkgs; self = parts // removeAttrs (call firn.templates.default.path { inherit nixpkgs firn; }) kinds; }; } {
    imports = [ firn.flakeModules.default (import (terranixDir + "/flake-module.nix") { terranix = null; }) ];
    systems = [ system ];
    perSystem = {
      _module.args = { inherit pkgs; };
      terranix.exportDevShells = false;
      terranix.terranixConfigurations.dns = {
        workdir = "states/dns";
        terraformWrapper = { package = pkgs.opentofu; extraRuntimeInputs = [ pkgs.jq ]; prefixText = "export TOKEN=fetched"; };
      };
      firn.projects = { default.providers = p: [ (random p) ]; dns.terranix = ".#dns"; };
    };
  };

  kinds = [ "apps" "checks" "devShells" ];
  outputsOf = flake: lib.genAttrs kinds (kind: lib.mapAttrs (_: output: output.program or output.drvPath) flake.${kind}.${system});
in
{
  package = firn.packages.${system}.default.drvPath;
  overlay = (firn.overlays.default pkgs pkgs).firn.drvPath;
  shell = firn.devShells.${system}.default.drvPath;
  shellWithProviders = (firn.lib.mkDevShell { inherit pkgs; providers = p: [ (random p) ]; }).drvPath;
  schema = (firn.lib.generateSchema.${system} (p: { random = random p; })).drvPath;
  templates = lib.mapAttrs (_: template: outputsOf (call template.path { inherit nixpkgs firn; })) firn.templates;
  flakeParts = outputsOf parts;
  adoptedApp = builtins.readFile (builtins.head (builtins.attrNames (builtins.getContext parts.apps.${system}.dns-plan.program)));
}
