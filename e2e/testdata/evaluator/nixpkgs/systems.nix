# The derivation paths of n NixOS systems, each with a package set of its own.
{ nixpkgs, n }:
builtins.genList (index: (import ./system.nix { specialArgs = { inherit nixpkgs index; }; }).config.system.build.toplevel.drvPath) n
