# The module system, behind lib.evalModules and lib.types. Users do not see this section.
#
# A definition is { file; value; }. Options and definitions are walked together, one level of
# names at a time, so that a value is forced only when its own option is read.
lib:
let
  inherit (builtins)
    any attrNames attrValues concatLists concatMap concatStringsSep elem filter foldl' head
    isAttrs isPath isString length mapAttrs zipAttrsWith;
  inherit (lib.lists) imap1 optional reverseList;
  inherit (lib.modules) defaultOrderPriority defaultOverridePriority mkIf mkOptionDefault mkOverride;
  inherit (lib.options) isOption mkOption showOption;
  inherit (lib.trivial) functionArgs isFunction;
  inherit (lib) types;

  # Only scalars are shown: forcing more could fail, or never end.
  showValue = value:
    let shown = builtins.tryEval (
      if isAttrs value then "a set" else if builtins.isList value then "a list"
      else lib.generators.toPretty { multiline = false; } value);
    in if shown.success then ": ${shown.value}" else "";

  refuse = path: problem: definitions:
    throw (concatStringsSep "\n" ([ "option ${showOption path} ${problem}" ]
      ++ map (definition: "- in ${toString definition.file}${showValue definition.value}") definitions));

  # Modules

  headerKeys = [ "_class" "_file" "key" "disabledModules" "imports" "require" "freeformType" ];

  normalise = file: key: module:
    let
      explicit = module ? config || module ? options;
      stray = attrNames (removeAttrs module (headerKeys ++ [ "options" "config" "meta" ]));
      parts =
        (if explicit then [ (module.config or { }) ] ++ optional (module ? meta) { inherit (module) meta; }
         else [ (removeAttrs module headerKeys) ])
        ++ optional (module ? freeformType) { _module = { inherit (module) freeformType; }; };
    in
    if !isAttrs module then throw "the module in ${file} is not a set or a function, but ${builtins.typeOf module}"
    else if explicit && stray != [ ] then
      throw "the module in ${file} has `config` or `options`, so `${head stray}` must move under `config`"
    else {
      file = toString (module._file or file);
      key = toString (module.key or key);
      class = module._class or null;
      disabled = module.disabledModules or [ ];
      imports = module.require or [ ] ++ module.imports or [ ];
      options = module.options or { };
      config = lib.modules.mkMerge parts;
    };

  # Arguments from _module.args are named by the function, so that `config` is not forced early.
  # A caller that has better advice on a missing one puts it there as _missing.
  call = arguments: module:
    let
      inherit (arguments.config._module) args;
      missing = name: throw "a module takes the argument `${name}`, which neither specialArgs nor _module.args gives";
    in
    if isFunction module then
      module (mapAttrs (name: _: args.${name} or (args._missing or missing name)) (functionArgs module) // arguments)
    else module;

  load = arguments: file: key: module:
    if isPath module || isString module || !isFunction module && module ? outPath then
      normalise (toString module) (toString module) (call arguments (import module))
    else if isAttrs module && module._type or "module" == "override" || module._type or null == "if" then
      normalise file key { config = module; }
    else if module ? _type && module._type != "module" then
      throw "${file} imports a value of type ${toString module._type}, which is not a module"
    else normalise file key (call arguments module);

  # All modules, breadth first, each key once, without the disabled ones.
  collect = class: arguments: roots:
    let
      tree = parent: imap1 (i: module:
        let loaded = load arguments parent.file "${parent.key}:anon-${toString i}" module;
        in
        if class != null && loaded.class != null && loaded.class != class then
          throw "the module in ${loaded.file} is of class ${loaded.class}, and ${class} is needed"
        else loaded // { children = tree loaded loaded.imports; });
      top = tree { file = "<unknown-file>"; key = ""; } roots;
      closure = keep: builtins.genericClosure {
        startSet = filter keep top;
        operator = module: filter keep module.children;
      };
      everything = closure (_: true);
      keyOf = module:
        if isString module && !lib.strings.hasPrefix "/" module then "${toString (arguments.modulesPath or "")}/${module}"
        else toString (module.key or module);
      disabled = concatMap (module: map keyOf module.disabled) everything;
    in if disabled == [ ] then everything else closure (module: !elem module.key disabled);

  # Properties: mkIf, mkMerge, mkOverride and mkOrder

  # The sets that a definition of several options stands for, with its properties moved inside.
  pushDown = value:
    let kind = value._type or null;
    in
    if kind == "merge" then concatMap pushDown value.contents
    else if kind == "if" then map (mapAttrs (_: mkIf value.condition)) (pushDown value.content)
    else if kind == "override" then map (mapAttrs (_: mkOverride value.priority)) (pushDown value.content)
    else [ value ];

  discharge = file: value:
    let kind = value._type or null;
    in
    if kind == "merge" then concatMap (discharge file) value.contents
    else if kind == "if" then
      if !builtins.isBool value.condition then throw "the condition of a lib.mkIf in ${toString file} is not a Boolean"
      else if value.condition then discharge file value.content else [ ]
    else if kind == "definition" then [ { inherit (value) file value; } ]
    else [ { inherit file value; } ];

  unwrap = kind: definition:
    if definition.value._type or null == kind then definition // { value = definition.value.content; } else definition;
  priorityOf = kind: fallback: definition:
    if definition.value._type or null == kind then definition.value.priority else fallback;

  mergeDefinitions = path: type: definitions:
    let
      active = concatMap (definition: discharge definition.file definition.value) definitions;
      strength = priorityOf "override" defaultOverridePriority;
      highestPrio = foldl' (best: definition: lib.trivial.min best (strength definition)) 9999 active;
      strongest = map (unwrap "override") (filter (definition: strength definition == highestPrio) active);
      defsFinal =
        if any (definition: definition.value._type or null == "order") strongest then
          map (unwrap "order") (lib.lists.sortOn (priorityOf "order" defaultOrderPriority) strongest)
        else strongest;
      isDefined = defsFinal != [ ];
      wrong = filter (definition: !type.check definition.value) defsFinal;
      mergedValue =
        if !isDefined then
          type.emptyValue.value or (throw "option ${showOption path} is read, but has no value and no default")
        else if wrong != [ ] then refuse path "is not of type `${type.description}`" wrong
        else type.merge path defsFinal;
    in {
      inherit defsFinal highestPrio isDefined mergedValue;
      optionalValue = if isDefined then { value = mergedValue; } else { };
    };

  # Options

  # One option from its declarations, each a { file; value; }.
  mergeDeclarations = path: declarations:
    let
      located = { file, value }:
        if value.type.getSubModules or null == null then value
        else value // {
          type = value.type.substSubModules (map (lib.modules.setDefaultModuleLocation file) value.type.getSubModules);
        };
      conflict = throw "option ${showOption path} has conflicting declarations in ${
        concatStringsSep " and " (map toString (lib.options.getFiles declarations))}";
      add = merged: option:
        let
          both = merged.type.typeMerge option.type.functor;
          type =
            if both == null then conflict
            else if both.getSubModules == null then both
            else both.substSubModules (option.type.getSubModules ++ merged.type.getSubModules);
        in
        if any (name: merged ? ${name} && option ? ${name}) [ "default" "example" "description" "apply" ] then conflict
        else if merged ? type && option ? type then option // merged // { inherit type; }
        else option // merged;
    in { type = types.unspecified; } // foldl' add { } (map located declarations);

  evalOption = path: declarations: definitions:
    let
      option = mergeDeclarations path declarations;
      all = optional (option ? default) { inherit (head declarations) file; value = mkOptionDefault option.default; }
        ++ definitions;
      result =
        if option.readOnly or false && length all > 1 then refuse path "is read-only, but is set again" all
        else mergeDefinitions path option.type all;
    in option // {
      loc = path;
      declarations = lib.options.getFiles declarations;
      value = (option.apply or (value: value)) result.mergedValue;
      inherit (result) highestPrio isDefined;
      definitions = lib.options.getValues result.defsFinal;
      definitionsWithLocations = result.defsFinal;
      files = lib.options.getFiles result.defsFinal;
      __toString = _: showOption path;
    };

  byName = path: what: entries: zipAttrsWith (_: values: values) (map
    ({ file, value }:
      if isAttrs value then mapAttrs (_: value: { inherit file value; }) value
      else refuse path "is a group of options, so its ${what} must be a set" [ { inherit file value; } ])
    entries);

  # The options below a path, and the definitions there that match none: { path; file; value; }.
  mergeLevel = path: declarations: definitions:
    let
      declared = byName path "declaration" declarations;
      defined = byName path "definition"
        (concatMap ({ file, value }: map (value: { inherit file value; }) (pushDown value)) definitions);
      # Plain sets of options may add to an option that is a submodule.
      asOption = here: own: declaration:
        if isOption declaration.value then declaration
        else if !any (other: isOption other.value && other.value.type.name or null == "submodule") own then
          throw "option ${showOption here} is no submodule, so ${declaration.file} cannot declare options below it"
        else declaration // {
          value = mkOption { type = types.submoduleWith { modules = [ { options = declaration.value; } ]; shorthandOnlyDefinesConfig = null; }; };
        };
      members = mapAttrs (name: own:
        let here = path ++ [ name ];
        in
        if any (declaration: isOption declaration.value) own then
          { options = evalOption here (map (asOption here own) own) (defined.${name} or [ ]); unmatched = [ ]; }
        else mergeLevel here own (defined.${name} or [ ])) declared;
    in {
      options = mapAttrs (_: member: member.options) members;
      unmatched = concatLists (attrValues (
        mapAttrs (name: member: map (entry: entry // { path = [ name ] ++ entry.path; }) member.unmatched) members
        // mapAttrs (name: map (definition: definition // { path = [ name ]; })) (removeAttrs defined (attrNames declared))));
    };

  evalModules = { modules, prefix ? [ ], specialArgs ? { }, class ? null }@settings:
    let
      extendModules = more: evalModules (settings // {
        modules = modules ++ more.modules or [ ];
        specialArgs = specialArgs // more.specialArgs or { };
        prefix = more.prefix or prefix;
      });
      type = types.submoduleWith { inherit modules specialArgs class; };
      base = {
        _file = "lib.evalModules";
        key = "lib.evalModules";
        options._module = {
          args = mkOption { type = types.lazyAttrsOf types.raw; internal = true; };
          check = mkOption { type = types.bool; default = true; internal = true; };
          freeformType = mkOption { type = types.nullOr types.optionType; default = null; internal = true; };
          specialArgs = mkOption { default = specialArgs; readOnly = true; internal = true; };
        };
        config._module.args = { inherit extendModules; moduleType = type; };
      };
      arguments = { lib = lib.public; inherit config options specialArgs; _class = class; _prefix = prefix; } // specialArgs;
      loaded = reverseList (collect class arguments (modules ++ [ base ]));
      part = name: map (module: { inherit (module) file; value = module.${name}; }) loaded;
      merged = mergeLevel prefix (part "options") (part "config");
      inherit (merged) options unmatched;

      declared = lib.attrsets.mapAttrsRecursiveCond (value: !isOption value) (_: option: option.value) options;
      inherit (declared._module) freeformType;
      config =
        if freeformType == null || unmatched == [ ] then declared
        else lib.attrsets.recursiveUpdate (freeformType.merge prefix (map
          ({ path, file, value }: { inherit file; value = lib.attrsets.setAttrByPath path value; }) unmatched)) declared;

      checked = value:
        if config._module.check && freeformType == null && unmatched != [ ] then
          refuse (prefix ++ (head unmatched).path) "does not exist" [ (head unmatched) ]
        else value;
    in {
      _type = "configuration";
      options = checked options;
      config = checked (removeAttrs config [ "_module" ]);
      _module = checked config._module;
      inherit class extendModules type;
    };
in
{ inherit evalModules mergeDefinitions refuse; }
