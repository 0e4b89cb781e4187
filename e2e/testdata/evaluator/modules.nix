# n options in n / 10 modules, each defined by two more, through nixpkgs' module system.
{ libDir, n }:
let
  lib = import libDir;
  inherit (lib) types mkOption;
  kinds = [
    { type = types.int; a = i: lib.mkDefault i; b = i: i + 1; }
    { type = types.str; a = i: "a${toString i}"; b = i: lib.mkIf (lib.mod i 2 == 0) (lib.mkForce "b"); }
    { type = types.listOf types.str; a = i: [ "a" ]; b = i: lib.mkBefore [ (toString i) ]; }
    { type = types.attrsOf types.bool; a = i: { a = true; }; b = i: { b = false; }; }
    {
      type = types.submodule { options.port = mkOption { type = types.port; default = 80; }; };
      a = i: { };
      b = i: { port = 443; };
    }
  ];
  group = g: f: {
    "group${toString g}" = lib.listToAttrs (lib.genList (i: {
      name = "option${toString i}";
      value = f (lib.elemAt kinds (lib.mod i 5)) i;
    }) 10);
  };
  modules = g: [
    { options = group g (kind: _: mkOption { inherit (kind) type; }); }
    { config = group g (kind: kind.a); }
    ({ config, ... }: { config = group g (kind: kind.b); })
  ];
  inherit (lib.evalModules { modules = lib.concatLists (lib.genList modules (n / 10)); }) config;
in
builtins.hashString "sha256" (builtins.toJSON config)
