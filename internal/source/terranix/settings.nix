# Finds the arguments of terranixConfiguration in whatever a user names: those arguments, a module, a
# list of modules, or something that terranix has made of them. A file may hold any of these.
{ offered, requireWorkdir, takesAnyMember }:
given:
let
  inherit (builtins) isAttrs isFunction isList isPath mapAttrs;

  # Only its result tells a module from a function to settings. It gets what a module would get, and
  # counts as one if its outline needs more than is offered.
  unavailable = name: throw "the settings of terranix cannot take the argument `${name}`: they get inputs, each input by its name, lib, pkgs and system";
  call = function:
    let
      named = builtins.functionArgs function;
      arguments = mapAttrs (name: _: unavailable name) (named // { config = null; options = null; specialArgs = null; _class = null; _prefix = null; })
        // offered;
    in
    function (if takesAnyMember function then arguments else builtins.intersectAttrs named arguments);
  content = if isPath given then import given else given;
  attempt = builtins.tryEval (if isFunction content then call content else content);
  value = if attempt.success then attempt.value else null;

  # A module may have an option of its own that is named `modules`.
  isSettings = value ? modules && (isAttrs given || !(value ? imports || value ? options || value ? config));
  isResult = value: value.type or null == "derivation" || value ? _meta && builtins.attrNames value == [ "_meta" "config" ] && !isPath given;

  ofFlakeParts = configuration: builtins.seq (requireWorkdir configuration.workdir) { inherit (configuration) modules extraArgs; };

  # The modules are out of reach here, but what terranix made of them is a module too.
  ofResult = result:
    if !result ? config then throw "this derivation does not show the terranix configuration that it was made of: name the modules instead"
    else if isResult result.config then ofResult result.config
    else { modules = [ { inherit (result) config; } ]; strip_nulls = false; };
in
if isList value then { modules = value; }
else if value ? terranixConfig && isResult value then ofFlakeParts value.terranixConfig
else if isSettings && value ? terraformWrapper then ofFlakeParts value
else if isSettings then value
else if isResult value then ofResult value
else { modules = [ given ]; }
