# The derivation paths of n packages, taken at even steps from all names at the top of nixpkgs.
# A name that is no package, or one that nixpkgs refuses, gives null.
{ nixpkgs, n }:
let
  pkgs = import nixpkgs { system = "x86_64-linux"; config.allowAliases = false; overlays = [ (import ./overlay.nix) ]; };
  names = builtins.attrNames pkgs;
  sample = builtins.genList (i: builtins.elemAt names (i * builtins.length names / n)) n;
  pathOf = name:
    let tried = builtins.tryEval (pkgs.${name}.drvPath or null); in
    if tried.success then tried.value else null;
in
pkgs.lib.genAttrs sample pathOf
