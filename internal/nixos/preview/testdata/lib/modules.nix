# A small module system that treats definitions as NixOS does: it asks each for its _type, checks it,
# and words its errors alike.
let
  inherit (builtins) all attrNames concatLists concatMap concatStringsSep filter head isAttrs isInt isList isString mapAttrs match zipAttrsWith;
  show = concatStringsSep ".";
  discharge = v: if v._type or "" == "if" then (if v.condition then discharge v.content else [ ]) else [ v ];
  merge = type: path: definitions:
    let values = concatMap discharge definitions; in
    if values == [ ] then type.default or (throw "The option `${show path}' is used but not defined.")
    else if all type.check values then type.merge or (_: head) path values
    else throw "A definition for option `${show path}' is not of type `${type.name}'.";
  byName = zipAttrsWith (_: definitions: definitions);
in
rec {
  mkIf = condition: content: { _type = "if"; inherit condition content; };
  withDefault = default: type: type // { inherit default; };
  str = { name = "string"; check = isString; };
  label = { name = "host name"; check = v: isString v && match "[a-z0-9-]*" v != null; default = ""; };
  port = { name = "port"; check = v: isInt v && v > 0; };
  anything = { name = "anything"; check = _: true; };
  nullOr = type: { name = "null or ${type.name}"; check = v: v == null || type.check v; default = null; };
  listOf = type: { name = "list"; check = isList; default = [ ]; merge = path: lists: map (v: merge type path [ v ]) (concatLists lists); };
  attrsOf = type: {
    name = "set"; check = isAttrs; default = { };
    merge = path: sets:
      let all = byName sets; absent = filter (name: concatMap discharge all.${name} == [ ]) (attrNames all); in
      mapAttrs (name: merge type (path ++ [ name ])) (removeAttrs all absent);
  };
  options = types: rec {
    name = "submodule"; check = isAttrs; default = mergeAll [ ] [ ]; merge = mergeAll;
    mergeAll = path: sets:
      let all = byName sets; strange = attrNames (removeAttrs all (attrNames types)); in
      if strange != [ ] then throw "The option `${show (path ++ [ (head strange) ])}' does not exist."
      else mapAttrs (name: type: define type (path ++ [ name ]) all.${name} or [ ]) types;
  };
  define = merge;

  file = name: text: derivation { inherit name text; system = "x86_64-linux"; builder = "/bin/sh"; args = [ "-c" "echo \"$text\" > $out" ]; };
  pkgs.hello = file "hello-1.0" "hello";

  schema = options {
    assertions = listOf anything;
    networking = options { hostName = label; gateway = nullOr str; ports = listOf port; };
    environment = options { etc = attrsOf (options { text = str; }); packages = listOf anything; };
    services = attrsOf (options { script = str; port = nullOr port; });
  };

  base = { config, ... }: let inherit (config) networking; in {
    environment.etc.hostname = mkIf (networking.hostName != "") { text = networking.hostName; };
    services.network = mkIf (networking.gateway != null) { script = "ip route add default via ${networking.gateway}"; };
    services.firewall.script = "allow ${toString networking.ports}";
  };

  system = modules: specialArgs:
    let
      given = specialArgs // { inherit config pkgs mkIf; };
      config = schema.merge [ ] (map (module: module given) ([ base ] ++ modules));
      units = mapAttrs (name: s: { unit = file "unit" "${file "script" s.script} ${toString s.port}"; }) config.services;
      etc = mapAttrs (_: entry: { source = file "etc" entry.text; }) config.environment.etc;
      path = file "path" (toString config.environment.packages);
    in {
      extendModules = new: system modules (specialArgs // new.specialArgs);
      config = config // {
        systemd = { inherit units; };
        environment = config.environment // { inherit etc; };
        system = { inherit path; build.toplevel = file "system" (builtins.toJSON [ units etc path ]); };
      };
    };
}
