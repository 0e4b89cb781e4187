# Evaluates terranix modules to the merged value of each key of the engine. The library's module
# system collects them and merges the options that they declare. The engine's keys, which are most
# of a configuration, are merged in Go.
{ lib, inputs, inputsByName, keys, merge, reference, explainArguments, checkSettings, requireWorkdir, takesAnyMember }:
settingsOf: given:
let
  fromSearchPath = builtins.tryEval <nixpkgs>;

  # The pkgs and the lib that modules get.
  argumentsFor = { system ? builtins.currentSystem, ... }@settings:
    let
      hasPkgs = settings ? pkgs || inputsByName ? nixpkgs || fromSearchPath.success;
      pkgs = settings.pkgs or (
        if inputsByName ? nixpkgs then inputs.nixpkgs.legacyPackages.${system} or (import inputs.nixpkgs { inherit system; })
        else if fromSearchPath.success then import fromSearchPath.value { inherit system; }
        else throw "a terranix module uses pkgs, but there is no nixpkgs: add that input to flake.nix, or put <nixpkgs> in NIX_PATH");

      tf = {
        ref = reference;
        file = path: reference ''file("${path}")'';
        template = { text ? "", source ? "", variables ? { } }:
          let
            file =
              if text == "" then source
              else if source != "" then throw "lib.tf.template takes text or source, not both"
              else (if hasPkgs then pkgs.writeText else builtins.toFile) "template.tftpl" text;
          in ''templatefile("${file}", ${builtins.toJSON variables})'';
      };
    in
    { inherit pkgs system; lib = lib.extend (_: _: { inherit tf; tfRef = tf.ref; }); };

  fromFlake = removeAttrs inputsByName [ "lib" "config" "options" "pkgs" ] // { inherit inputs; };
  settings = checkSettings (settingsOf { offered = fromFlake // argumentsFor { }; inherit requireWorkdir takesAnyMember; } given);
  arguments = argumentsFor settings;

  engineKey = key: lib.mkOption {
    default = { };
    description = "The engine's ${key} blocks.";
    type = lib.mkOptionType {
      name = "engineJSON";
      description = "value of the engine's JSON syntax";
      merge = _: definitions: merge key (map (definition: definition.value) definitions);
    };
  };

  base = { config, ... }:
    let
      inherit (lib) mkOption types;
      text = mkOption { type = types.str; };
      optional = type: mkOption { type = types.nullOr type; default = null; };
      several = type: mkOption { type = types.attrsOf type; default = { }; };

      stores = builtins.mapAttrs (_: options: types.submodule { inherit options; }) {
        local = { path = text; };
        s3 = { bucket = text; key = text; region = text; };
        etcd = { path = text; endpoints = text; username = optional types.str; password = optional types.str; };
      };
      backends = lib.filterAttrs (_: store: store != null) (builtins.intersectAttrs stores config.backend);
      remoteStates = builtins.zipAttrsWith
        (name: found: if builtins.length found == 1 then builtins.head found else throw "two remote states are named ${name}: rename one")
        (lib.mapAttrsToList (backend: _: builtins.mapAttrs (_: config: { inherit backend config; }) config.remote_state.${backend}) stores);
    in {
      _file = "firn's terranix options";
      options = lib.genAttrs keys engineKey // {
        _module.args = mkOption { apply = explainArguments; };
        _meta = several types.anything;
        backend = builtins.mapAttrs (_: optional) stores;
        remote_state = builtins.mapAttrs (_: several) stores;
        provisioner.privateKeyFile = text;
        users = several (types.attrsOf (types.submodule { options.publicKey = optional types.str; }));
      };
      config = {
        _module.args.pkgs = lib.mkOptionDefault arguments.pkgs;
        terraform = lib.mkIf (backends != { }) {
          backend =
            if builtins.length (builtins.attrNames backends) == 1 then backends
            else throw "there can be only one backend, but these are set: ${toString (builtins.attrNames backends)}";
        };
        data = lib.mkIf (builtins.attrNames remoteStates != [ ]) { terraform_remote_state = remoteStates; };
      };
    };

  inherit (arguments.lib.evalModules {
    modules = [ { imports = [ base ]; } ] ++ settings.modules;
    specialArgs = fromFlake // settings.extraArgs or { };
  }) config;
in
builtins.seq settings (builtins.seq config { inherit config; stripNulls = settings.strip_nulls or true; })
