lib:
let
  inherit (builtins)
    concatMap concatStringsSep elem elemAt filter fromJSON genList head isAttrs isList isPath
    isString length match replaceStrings split stringLength substring toJSON;

  # A path would be copied to the store before the comparison, which nobody means.
  refusePath = function: value: result:
    if isPath value then throw "lib.${function}: ${toString value} is a path, and a string is needed"
    else result;

  # Nix cannot make a character from its code, but JSON can.
  hexByte = code: fixedWidthString 2 "0" (lib.trivial.toHexString code);
  asciiCodes = [ 9 10 13 ] ++ lib.lists.range 32 126;
  asciiChars = map (code: fromJSON ''"\u00${hexByte code}"'') asciiCodes;
  codeOf = builtins.listToAttrs (lib.lists.zipListsWith lib.attrsets.nameValuePair asciiChars asciiCodes);

  # As in nixpkgs, padding goes before the sign; zeros after it are for fromJSON to refuse.
  parseInt = function: padding: text:
    let parts = match "[[:space:]]*${padding}(0|[1-9][0-9]*|-[0-9]+)[[:space:]]*" text;
    in
    if parts == null then throw "lib.${function}: cannot convert ${toJSON text} to an integer"
    else fromJSON (builtins.head parts);

  inherit (self) concatStrings fixedWidthString;
  self = rec {
    inherit (builtins)
      compareVersions concatStringsSep fromJSON isString match parseDrvName readFile replaceStrings
      split storeDir stringLength substring toJSON unsafeDiscardStringContext;

    join = concatStringsSep;
    concatStrings = concatStringsSep "";
    concatMapStrings = f: list: concatStrings (map f list);
    concatImapStrings = f: list: concatStrings (lib.lists.imap1 f list);
    concatMapStringsSep = separator: f: list: concatStringsSep separator (map f list);
    concatImapStringsSep = separator: f: list: concatStringsSep separator (lib.lists.imap1 f list);
    concatMapAttrsStringSep = separator: f: set:
      concatStringsSep separator (builtins.attrValues (builtins.mapAttrs f set));
    concatLines = concatMapStrings (line: line + "\n");
    intersperse = separator: list:
      if length list < 2 then list else builtins.tail (concatMap (x: [ separator x ]) list);
    optionalString = condition: text: if condition then text else "";
    replicate = n: text: concatStrings (genList (_: text) n);
    replaceString = from: to: replaceStrings [ from ] [ to ];
    addContextFrom = source: text: substring 0 0 source + text;

    makeSearchPath = folder: roots:
      concatMapStringsSep ":" (root: root + "/" + folder) (filter (root: root != null) roots);
    makeBinPath = packages: makeSearchPath "bin" (map lib.attrsets.getBin packages);

    hasPrefix = prefix: text: refusePath "hasPrefix" prefix (substring 0 (stringLength prefix) text == prefix);
    hasSuffix = suffix: text:
      let start = stringLength text - stringLength suffix;
      in refusePath "hasSuffix" suffix (start >= 0 && substring start (-1) text == suffix);
    hasInfix = infix: text: refusePath "hasInfix" infix (match ".*${escapeRegex infix}.*" "${text}" != null);
    removePrefix = prefix: text:
      refusePath "removePrefix" prefix (if hasPrefix prefix text then substring (stringLength prefix) (-1) text else text);
    removeSuffix = suffix: text:
      refusePath "removeSuffix" suffix
        (if hasSuffix suffix text then substring 0 (stringLength text - stringLength suffix) text else text);

    trim = trimWith { start = true; end = true; };
    trimWith = { start ? false, end ? false }: text:
      let
        blanks = "[ \t\r\n]";
        parts = match "(${blanks}*)(.*[^ \t\r\n])(${blanks}*)" text;
      in
      if parts == null then optionalString (!start && !end) (head (match "(.*)" text))
      else optionalString (!start) (head parts) + elemAt parts 1 + optionalString (!end) (elemAt parts 2);

    stringToCharacters = text: genList (i: substring i 1 text) (stringLength text);
    stringAsChars = f: text: concatMapStrings f (stringToCharacters text);
    charToInt = char: codeOf.${char};

    splitString = separator: text:
      map (addContextFrom text) (filter isString (split (escapeRegex (toString separator)) (toString text)));

    splitStringBy = splitsHere: keepSeparator: text:
      let
        size = stringLength text;
        charAt = i: if i < 0 then "" else substring i 1 text;
        cuts = filter (i: splitsHere (charAt (i - 1)) (charAt i)) (genList (i: i) size);
        starts = [ 0 ] ++ map (i: if keepSeparator then i else i + 1) cuts;
      in lib.lists.zipListsWith (from: to: substring from (to - from) text) starts (cuts ++ [ size ]);

    lowerChars = stringToCharacters "abcdefghijklmnopqrstuvwxyz";
    upperChars = stringToCharacters "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    toLower = replaceStrings upperChars lowerChars;
    toUpper = replaceStrings lowerChars upperChars;
    toSentenceCase = text:
      if !isString text then throw "lib.toSentenceCase: expected a string, not ${builtins.typeOf text}"
      else toUpper (substring 0 1 text) + toLower (substring 1 (-1) text);
    toCamelCase = text:
      let
        separates = _: char: elem char [ "-" "_" " " ];
        startsWord = previous: char: match "[a-z]" previous != null && match "[A-Z]" char != null;
        words = concatMap (splitStringBy startsWord true) (splitStringBy separates false text);
      in
      if !isString text then throw "lib.toCamelCase: expected a string, not ${builtins.typeOf text}"
      else toLower (head words) + concatMapStrings toSentenceCase (builtins.tail words);

    escape = chars: replaceStrings chars (map (char: "\\${char}") chars);
    escapeC = chars: replaceStrings chars (map (char: "\\x${toLower (hexByte (charToInt char))}") chars);
    escapeRegex = escape (stringToCharacters "\\[{()^$?*+|.");
    escapeURL =
      let reserved = filter (char: match "[A-Za-z0-9_.~-]" char == null) asciiChars;
      in replaceStrings reserved (map (char: "%${hexByte (charToInt char)}") reserved);
    escapeXML = replaceStrings [ "\"" "'" "<" ">" "&" ] [ "&quot;" "&apos;" "&lt;" "&gt;" "&amp;" ];
    escapeNixString = text: escape [ "$" ] (toJSON text);
    escapeNixIdentifier = name:
      let keywords = [ "assert" "else" "if" "in" "inherit" "let" "or" "rec" "then" "with" ];
      in if match "[a-zA-Z_][a-zA-Z0-9_'-]*" name != null && !elem name keywords then name else escapeNixString name;
    escapeShellArg = argument:
      let text = toString argument;
      in if match "[[:alnum:],._+:@%/-]+" text != null then text else "'${replaceString "'" "'\\''" text}'";
    escapeShellArgs = concatMapStringsSep " " escapeShellArg;

    isValidPosixName = name: match "[a-zA-Z_][a-zA-Z0-9_]*" name != null;
    toShellVar = name: value:
      if !isValidPosixName name then throw "lib.toShellVar: ${toJSON name} is not the name of a shell variable"
      else if isAttrs value && !isStringLike value then
        "declare -A ${name}=(${concatMapAttrsStringSep " " (key: x: "[${escapeShellArg key}]=${escapeShellArg x}") value})"
      else if isList value then "declare -a ${name}=(${escapeShellArgs value})"
      else "${name}=${escapeShellArg value}";
    toShellVars = concatMapAttrsStringSep "\n" toShellVar;

    versionOlder = a: b: builtins.compareVersions a b < 0;
    versionAtLeast = a: b: !versionOlder a b;
    getName = package:
      if isString package then (parseDrvName package).name else package.pname or (parseDrvName package.name).name;
    getVersion = package:
      if isString package then (parseDrvName package).version else package.version or (parseDrvName package.name).version;

    fixedWidthString = width: filler: text:
      let missing = width - stringLength text;
      in
      if missing == 0 then text
      else if missing < 0 then throw "lib.fixedWidthString: ${toJSON text} is longer than ${toString width}"
      else if lib.trivial.mod missing (stringLength filler) != 0 then
        throw "lib.fixedWidthString: ${toJSON filler} cannot fill exactly ${toString missing} bytes"
      else replicate (missing / stringLength filler) filler + text;
    fixedWidthNumber = width: n: fixedWidthString width "0" (toString n);

    floatToString = number:
      let text = toString number;
      in lib.trivial.warnIf (fromJSON text != number) "lib.strings.floatToString loses precision in ${text}" text;
    toInt = parseInt "toInt" "";
    toIntBase10 = parseInt "toIntBase10" "0*";

    isStringLike = value: isString value || isPath value || value ? outPath || value ? __toString;
    isConvertibleWithToString = value:
      isStringLike value || elem (builtins.typeOf value) [ "null" "int" "float" "bool" ]
      || isList value && builtins.all isConvertibleWithToString value;
    isStorePath = value:
      isStringLike value && (
        let text = toString value;
        in substring 0 1 text == "/" && (dirOf text == builtins.storeDir || match "/[0-9a-z]{52}" text != null));

    normalizePath = text:
      refusePath "strings.normalizePath" text
        (addContextFrom text (concatMapStrings (piece: if isList piece then "/" else piece) (split "/+" text)));
    fileContents = file: removeSuffix "\n" (readFile file);

    sanitizeDerivationName = name:
      let
        undotted = head (match "\\.*(.*)" (builtins.unsafeDiscardStringContext name));
        clean = concatMapStrings (piece: if isList piece then "-" else piece) (split "[^[:alnum:]+._?=-]+" undotted);
      in if clean == "" then "unknown" else substring (lib.trivial.max 0 (stringLength clean - 207)) (-1) clean;
  };
in
self
