lib:
let
  inherit (builtins)
    all any concatLists concatStringsSep elem filter foldl' head isAttrs isBool isFloat isInt isList
    isString length mapAttrs match tail zipAttrsWith;
  inherit (lib.engine) evalModules mergeDefinitions refuse;
  inherit (lib.lists) imap1;
  inherit (lib.options) getValues mergeDefaultOption mergeEqualOption mergeOneOption;
  inherit (lib.strings) isStringLike;
  inherit (lib.trivial) isFunction;

  # A description, in parentheses unless its grammatical class is one of those listed.
  phrase = plain: type: if elem (type.descriptionClass or null) plain then type.description else "(${type.description})";

  scalar = name: description: check:
    types.mkOptionType { inherit name description check; descriptionClass = "noun"; merge = mergeEqualOption; };
  narrowed = type: name: description: check: types.addCheck type check // { inherit name description; };
  restricted = type: name: description: check:
    narrowed type name description check // { descriptionClass = "nonRestrictiveClause"; };
  between = type: name: noun: lowest: highest:
    assert lowest <= highest;
    narrowed type name "${noun} between ${builtins.toJSON lowest} and ${builtins.toJSON highest} (both inclusive)"
      (n: n >= lowest && n <= highest);
  sized = name: adjective: bits: lowest: highest:
    narrowed types.int "${name}${toString bits}"
      "${toString bits} bit ${adjective} integer; between ${toString lowest} and ${toString highest} (both inclusive)"
      (n: n >= lowest && n <= highest);

  # A type with a parameter. Two declarations of one option merge if `combine` does not give null.
  parametric = make: payload: combine: attributes: types.mkOptionType (attributes // {
    functor = { inherit (attributes) name; inherit payload; type = make; binOp = combine; };
  });
  mergeTypes = a: b: a.typeMerge b.functor;

  # A type around another one, whose sub-options it offers under `step`.
  wrapper = make: step: elemType: attributes:
    parametric (payload: make payload.elemType) { inherit elemType; } mergeElements (around make step elemType // attributes);
  mergeElements = a: b: lib.trivial.mapNullable (elemType: { inherit elemType; }) (mergeTypes a.elemType b.elemType);
  around = make: step: elemType: {
    getSubOptions = path: elemType.getSubOptions (path ++ step);
    inherit (elemType) getSubModules;
    substSubModules = modules: make (elemType.substSubModules modules);
    nestedTypes = { inherit elemType; };
  };

  mergeMembers = path: elemType: definitions:
    zipAttrsWith (name: mergeDefinitions (path ++ [ name ]) elemType)
      (map ({ file, value, ... }: mapAttrs (_: value: { inherit file value; }) value) definitions);

  mergeFunctions = elemType: path: definitions: argument:
    (mergeDefinitions (path ++ [ "<function body>" ]) elemType
      (map ({ file, value, ... }: { inherit file; value = value argument; }) definitions)).mergedValue;

  isModule = value: isAttrs value || isFunction value || types.path.check value;

  types = rec {
    isType = kind: value: value._type or "" == kind;
    setType = kind: value: value // { _type = kind; };
    isOptionType = isType "option-type";

    mkOptionType =
      { name, description ? null, descriptionClass ? null, check ? _: true, merge ? mergeDefaultOption
      , emptyValue ? { }, getSubOptions ? _: { }, getSubModules ? null, substSubModules ? _: null
      , functor ? { inherit name; type = types.${name} or null; payload = null; binOp = _: _: null; }
      , typeMerge ? other:
          if functor.name != other.name then null
          else if functor.payload == null then functor.type
          else lib.trivial.mapNullable functor.type (functor.binOp functor.payload other.payload)
      , deprecationMessage ? null, nestedTypes ? { }
      }: {
        _type = "option-type";
        description = if description == null then name else description;
        inherit name descriptionClass check merge emptyValue getSubOptions getSubModules substSubModules
          functor typeMerge deprecationMessage nestedTypes;
      };

    addCheck = type: check: type // { check = value: type.check value && check value; };

    unspecified = mkOptionType { name = "unspecified"; description = "unspecified value"; descriptionClass = "noun"; };
    raw = mkOptionType { name = "raw"; description = "raw value"; descriptionClass = "noun"; merge = mergeOneOption; };

    anything = mkOptionType {
      name = "anything";
      descriptionClass = "noun";
      merge = path: definitions:
        let
          kindOf = value: if isAttrs value && isStringLike value then "stringLike" else builtins.typeOf value;
          kind = kindOf (head definitions).value;
        in
        if any (definition: kindOf definition.value != kind) (tail definitions) then
          refuse path "has definitions of different types" definitions
        else if kind == "set" then (attrsOf anything).merge path definitions
        else if kind == "stringLike" then mergeOneOption path definitions
        else if kind == "lambda" then mergeFunctions anything path definitions
        else mergeEqualOption path definitions;
    };

    bool = scalar "bool" "boolean" isBool;
    boolByOr = scalar "boolByOr" "boolean (merged using or)" isBool // {
      merge = _: any (definition: definition.value);
    };

    int = scalar "int" "signed integer" isInt;
    ints = {
      between = between int "intBetween" "integer";
      unsigned = restricted int "unsignedInt" "unsigned integer, meaning >=0" (n: n >= 0);
      positive = restricted int "positiveInt" "positive integer, meaning >0" (n: n > 0);
      u8 = sized "unsignedInt" "unsigned" 8 0 255;
      u16 = port;
      u32 = sized "unsignedInt" "unsigned" 32 0 4294967295;
      s8 = sized "signedInt" "signed" 8 (-128) 127;
      s16 = sized "signedInt" "signed" 16 (-32768) 32767;
      s32 = sized "signedInt" "signed" 32 (-2147483648) 2147483647;
    };
    port = sized "unsignedInt" "unsigned" 16 0 65535;
    float = scalar "float" "floating point number" isFloat;
    number = either int float;
    numbers = {
      between = between number "numberBetween" "integer or floating point number";
      nonnegative = restricted number "numberNonnegative" "nonnegative integer or floating point number, meaning >=0" (n: n >= 0);
      positive = restricted number "numberPositive" "positive integer or floating point number, meaning >0" (n: n > 0);
    };

    str = scalar "str" "string" isString;
    nonEmptyStr = scalar "nonEmptyStr" "non-empty string" (text: isString text && match "[ \t\n]*" text == null);
    singleLineStr = scalar "singleLineStr" "(optionally newline-terminated) single-line string"
      (text: isString text && match "[^\n\r]*\n?" text != null) // {
      merge = path: definitions: lib.strings.removeSuffix "\n" (mergeEqualOption path definitions);
    };
    strMatching = pattern: parametric strMatching pattern (a: b: if a == b then a else null) {
      name = "strMatching ${lib.strings.escapeNixString pattern}";
      description = "string matching the pattern ${pattern}";
      descriptionClass = "noun";
      check = text: isString text && match pattern text != null;
      merge = mergeEqualOption;
    };
    separatedString = separator: parametric separatedString separator (a: b: if a == b then a else null) {
      name = "separatedString";
      description = "strings concatenated with ${builtins.toJSON separator}";
      descriptionClass = "noun";
      check = isString;
      merge = _: definitions: concatStringsSep separator (getValues definitions);
    };
    lines = separatedString "\n";
    commas = separatedString ",";
    envVar = separatedString ":";

    path = scalar "path" "absolute path" (value: isStringLike value && builtins.substring 0 1 (toString value) == "/");
    package = scalar "package" "package" (value: lib.attrsets.isDerivation value || lib.strings.isStorePath value) // {
      merge = mergeOneOption;
    };

    enum = values:
      let show = value: if isString value then ''"${value}"'' else if isInt value || isBool value then builtins.toJSON value else "<${builtins.typeOf value}>";
      in parametric (payload: enum payload.values) { inherit values; } (a: b: { values = lib.lists.unique (a.values ++ b.values); }) {
        name = "enum";
        description =
          if values == [ ] then "impossible (empty enum)"
          else if length values == 1 then "value ${show (head values)} (singular enum)"
          else "one of ${concatStringsSep ", " (map show values)}";
        descriptionClass = if length values < 2 then "noun" else "conjunction";
        check = value: elem value values;
        merge = mergeEqualOption;
      };

    attrs = mkOptionType {
      name = "attrs";
      description = "attribute set";
      check = isAttrs;
      merge = _: definitions: lib.attrsets.mergeAttrsList (getValues definitions);
      emptyValue.value = { };
    };

    listOf = elemType: wrapper listOf [ "*" ] elemType {
      name = "listOf";
      description = "list of ${phrase [ "noun" "composite" ] elemType}";
      descriptionClass = "composite";
      check = isList;
      merge = path: definitions:
        map (entry: entry.mergedValue) (filter (entry: entry.isDefined) (concatLists (imap1
          (n: { file, value, ... }: imap1
            (m: value: mergeDefinitions (path ++ [ "[definition ${toString n}-entry ${toString m}]" ]) elemType [ { inherit file value; } ])
            value)
          definitions)));
      emptyValue.value = [ ];
    };
    nonEmptyListOf = elemType: addCheck (listOf elemType) (list: list != [ ]) // {
      description = "non-empty (${(listOf elemType).description})";
      emptyValue = { };
      substSubModules = modules: nonEmptyListOf (elemType.substSubModules modules);
    };

    attrsOf = elemType: attrsWith { inherit elemType; };
    lazyAttrsOf = elemType: attrsWith { inherit elemType; lazy = true; };
    attrsWith = { elemType, lazy ? false, placeholder ? "name" }:
      let
        combine = a: b:
          let
            elements = mergeElements a b;
            named = lib.lists.remove "name" (lib.lists.unique [ a.placeholder b.placeholder ]);
          in if elements == null || length named > 1 then null else a // elements // { placeholder = head (named ++ [ "name" ]); };
        shared = around (elemType: attrsWith { inherit elemType lazy placeholder; }) [ "<${placeholder}>" ] elemType;
      in
      parametric attrsWith { inherit elemType lazy placeholder; } combine (shared // {
        name = if lazy then "lazyAttrsOf" else "attrsOf";
        description = "${if lazy then "lazy " else ""}attribute set of ${phrase [ "noun" "composite" ] elemType}";
        descriptionClass = "composite";
        check = isAttrs;
        merge = path: definitions:
          let members = mergeMembers path elemType definitions;
          in mapAttrs (_: member: member.mergedValue)
            (if lazy then members else lib.attrsets.filterAttrs (_: member: member.isDefined) members);
        emptyValue.value = { };
      });

    nullOr = elemType: wrapper nullOr [ ] elemType {
      name = "nullOr";
      description = "null or ${phrase [ "noun" "conjunction" ] elemType}";
      descriptionClass = "conjunction";
      check = value: value == null || elemType.check value;
      merge = path: definitions:
        if all (definition: definition.value == null) definitions then null
        else if any (definition: definition.value == null) definitions then
          refuse path "is defined both as null and as a value" definitions
        else elemType.merge path definitions;
      emptyValue.value = null;
    };

    uniq = unique { message = ""; };
    unique = { message }: elemType: wrapper (unique { inherit message; }) [ ] elemType {
      name = "unique";
      inherit (elemType) description descriptionClass check emptyValue;
      merge = path: definitions:
        if length definitions == 1 then elemType.merge path definitions
        else refuse path "may be defined only once. ${message}" definitions;
    };

    functionTo = elemType: wrapper functionTo [ "<function body>" ] elemType {
      name = "functionTo";
      description = "function that evaluates to a(n) ${phrase [ "noun" "composite" ] elemType}";
      descriptionClass = "composite";
      check = isFunction;
      merge = path: definitions: lib.trivial.setFunctionArgs (mergeFunctions elemType path definitions)
        (zipAttrsWith (_: all (optional: optional)) (map lib.trivial.functionArgs (getValues definitions)));
    };

    either = left: right:
      parametric (payload: either payload.left payload.right) { inherit left right; }
        (a: b:
          let both = { left = mergeTypes a.left b.left; right = mergeTypes a.right b.right; };
          in if both.left == null || both.right == null then null else both)
        {
          name = "either";
          description =
            if left.descriptionClass or null == "nonRestrictiveClause" then
              "${left.description}, or ${phrase [ "noun" "conjunction" ] right}"
            else "${phrase [ "noun" "conjunction" ] left} or ${phrase [ "noun" "conjunction" "composite" ] right}";
          descriptionClass = "conjunction";
          check = value: left.check value || right.check value;
          merge = path: definitions:
            if all left.check (getValues definitions) then left.merge path definitions
            else if all right.check (getValues definitions) then right.merge path definitions
            else refuse path "has definitions of different types" definitions;
          nestedTypes = { inherit left right; };
        };
    oneOf = choices:
      if choices == [ ] then throw "lib.types.oneOf needs at least one type" else foldl' either (head choices) (tail choices);

    coercedTo = coercedType: convert: finalType: mkOptionType {
      name = "coercedTo";
      description = "${phrase [ "noun" ] finalType} or ${phrase [ "noun" ] coercedType} convertible to it";
      check = value: coercedType.check value && finalType.check (convert value) || finalType.check value;
      merge = path: definitions: finalType.merge path (map
        (definition: if coercedType.check definition.value then definition // { value = convert definition.value; } else definition)
        definitions);
      inherit (finalType) emptyValue getSubOptions getSubModules;
      substSubModules = modules: coercedTo coercedType convert (finalType.substSubModules modules);
      typeMerge = _: null;
      nestedTypes = { inherit coercedType finalType; };
    };

    optionType = mkOptionType {
      name = "optionType";
      descriptionClass = "noun";
      check = isOptionType;
      merge = path: definitions:
        let merged = foldl' (a: b: if a == null then null else mergeTypes a b) (head definitions).value (getValues (tail definitions));
        in if merged == null then refuse path "has types that cannot be merged" definitions else merged;
    };

    deferredModule = mkOptionType {
      name = "deferredModule";
      description = "module";
      descriptionClass = "noun";
      check = isModule;
      merge = path: definitions: {
        imports = map ({ file, value, ... }:
          lib.modules.setDefaultModuleLocation "${toString file}, via option ${lib.options.showOption path}" value) definitions;
      };
    };

    submodule = modules: submoduleWith { modules = lib.lists.toList modules; shorthandOnlyDefinesConfig = true; };
    submoduleWith = { modules, specialArgs ? { }, shorthandOnlyDefinesConfig ? false, description ? null, class ? null }@settings:
      let
        evaluate = prefix: name: more: evalModules {
          inherit class prefix specialArgs;
          modules = [ { _module.args.name = name; } ] ++ modules ++ more;
        };
        asModule = { file, value, ... }:
          if isAttrs value && shorthandOnlyDefinesConfig == true then { _file = file; config = value; }
          else { _file = file; imports = [ value ]; };
        empty = evaluate [ ] (lib.modules.mkOptionDefault "‹name›") [ ];
        inherit (empty._module) freeformType;
        agreed = name: a: b:
          if a.${name} == null then b.${name} else if b.${name} == null || a.${name} == b.${name} then a.${name}
          else throw "the declarations of a submodule differ in ${name}";
        combine = a: b: lib.attrsets.genAttrs [ "class" "description" "shorthandOnlyDefinesConfig" ] (name: agreed name a b) // {
          modules = a.modules ++ b.modules;
          specialArgs = lib.attrsets.unionOfDisjoint a.specialArgs b.specialArgs;
        };
      in
      parametric submoduleWith { inherit modules specialArgs shorthandOnlyDefinesConfig description class; } combine {
        name = "submodule";
        description =
          if description != null then description
          else if freeformType == null then "submodule"
          else "open submodule of ${phrase [ "noun" "composite" ] freeformType}";
        check = isModule;
        merge = path: definitions: (evaluate path (lib.lists.last path) (map asModule definitions)).config;
        emptyValue.value = empty.config;
        getSubOptions = path: (evaluate path (lib.modules.mkOptionDefault "‹name›") [ { _module.check = false; } ]).options;
        getSubModules = modules;
        substSubModules = modules: submoduleWith (settings // { inherit modules; });
        nestedTypes = lib.attrsets.optionalAttrs (freeformType != null) { inherit freeformType; };
      };
  };
in
types
