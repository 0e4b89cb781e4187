# Evaluates to what firn asks Nix to build: "DERIVATION!OUTPUT", or a store path.
let
  inherit (builtins) attrNames concatStringsSep foldl' isAttrs isFunction isList isString mapAttrs;

  request = builtins.fromJSON (builtins.readFile ./instructions.json);

  # A store path in a value, such as the result of an earlier build, becomes a dependency.
  dependencies = map (path: builtins.appendContext path { ${path}.path = true; }) request.storePaths;
  withDependencies = value:
    if isString value then builtins.replaceStrings request.storePaths dependencies value
    else if isList value then map withDependencies value
    else if isAttrs value then mapAttrs (_: withDependencies) value
    else value;
  args = if request.storePaths == [ ] then request.args else withDependencies request.args;

  flake =
    if request.flake.readLock then flakeFromLock
    else if request.flake.facts == null then builtins.getFlake request.flake.url
    else withFacts (builtins.getFlake request.flake.url);

  call = { sourceInfo, outPath, inputs, ... }:
    let
      outputs = (import "${outPath}/flake.nix").outputs (inputs // { inherit self; });
      self = outputs // sourceInfo // { inherit inputs outputs outPath sourceInfo; _type = "flake"; };
    in
    self;

  # A path: URL cannot say all that Nix tells a flake about its git repository.
  withFacts = flake: call (flake // { sourceInfo = flake.sourceInfo // request.flake.facts; });

  # What getFlake does, for where Nix refuses a path: URL: with a subfolder, or with inputs.self.
  flakeFromLock =
    let
      tree = builtins.fetchTree (request.flake.tree // { type = "path"; });
      lockFile = "${tree}/${request.flake.dir}/flake.lock";
      lock =
        if builtins.pathExists lockFile then builtins.fromJSON (builtins.readFile lockFile)
        else { root = "root"; nodes.root = { }; };
      nodeName = input:
        if isString input then input
        else foldl' (name: step: nodeName lock.nodes.${name}.inputs.${step}) lock.root input;
      load = name: node:
        let
          isRelative = node.locked.type == "path" && builtins.substring 0 1 node.locked.path != "/";
          sourceInfo =
            if name == lock.root then tree // (if request.flake.facts == null then { } else request.flake.facts)
            else if isRelative then { outPath = "${nodes.${nodeName node.parent or [ ]}}/${node.locked.path}"; }
            else builtins.fetchTree (removeAttrs node.locked [ "dir" ]);
          dir = if name == lock.root then request.flake.dir else node.locked.dir or "";
          outPath = sourceInfo.outPath + (if dir == "" then "" else "/${dir}");
          inputs = mapAttrs (_: input: nodes.${nodeName input}) node.inputs or { };
        in
        if node.flake or true then call { inherit sourceInfo outPath inputs; } else sourceInfo;
      nodes = mapAttrs load lock.nodes;
      unlocked = removeAttrs (import "${tree}/${request.flake.dir}/flake.nix").inputs or { }
        ([ "self" ] ++ attrNames lock.nodes.${lock.root}.inputs or { });
    in
    if unlocked == { } then nodes.${lock.root}
    else throw "cannot lock flake input '${builtins.head (attrNames unlocked)}' in pure mode";

  has = set: path: path == [ ] || isAttrs set && set ? ${builtins.head path} && has set.${builtins.head path} (builtins.tail path);

  select = foldl' (set: name:
    if !isAttrs set then throw "cannot select \"${name}\" from a value of type ${builtins.typeOf set}"
    else set.${name} or (throw "there is no \"${name}\"${choices set}"));

  choices = set:
    let names = attrNames set; in
    if names == [ ] || builtins.length names > 20 then "" else "; there is: ${concatStringsSep ", " names}";

  # The places where `nix build` looks, in its order.
  flakeOutput =
    let
      attr = if request.attr == [ ] then [ "default" ] else request.attr;
      places = [ ([ "packages" request.system ] ++ attr) ([ "legacyPackages" request.system ] ++ attr) attr ];
      found = builtins.filter (has flake.outputs) places;
    in
    if found != [ ] then select flake.outputs (builtins.head found)
    else throw "the flake has none of ${concatStringsSep ", " (map (concatStringsSep ".") places)}";

  isCallable = value: isFunction value || value ? __functor && !value ? outPath;

  withArgs = value:
    if isCallable value then value args
    else if args == { } then value
    else if value ? override then value.override args
    else throw "args were given, but what is built is neither a function nor a package with `override`";

  package =
    let file = import request.file; in
    if request.flake != null then withArgs flakeOutput
    else if isCallable file then select (file args) request.attr
    else withArgs (select file request.attr);

  configuration =
    let
      file = import request.file;
      takesArgs = request.flake == null && isFunction file;
      root =
        if request.flake != null then select flake.outputs [ "nixosConfigurations" ]
        else if !takesArgs then file
        else if builtins.functionArgs file ? specialArgs then file { specialArgs = args; }
        else throw "the file is a function without the argument `specialArgs`; it must give an evaluated NixOS system, not a module";
      base = if request.name == "" then root else select root.nixosConfigurations or root [ request.name ];
    in
    if takesArgs || args == { } then base
    else if base ? extendModules then base.extendModules { specialArgs = args; }
    else throw "this is not an evaluated NixOS system: it has no `extendModules` to take specialArgs";

  result = if request.nixos then select configuration request.attr else package;
  text = "${result}";
  context = builtins.getContext text;
  owner = builtins.head (attrNames context);
in
if result ? drvPath then
  "${builtins.unsafeDiscardStringContext result.drvPath}!${result.outputName or "out"}"
else if (isString result || builtins.isPath result) && context ? ${builtins.unsafeDiscardStringContext text} then
  owner
else
  throw "what is built must be a derivation, not a value of type ${builtins.typeOf result}${if isAttrs result then choices result else ""}"
