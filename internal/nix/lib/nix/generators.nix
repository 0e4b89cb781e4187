lib:
let
  inherit (builtins) concatMap concatStringsSep filter isFloat isInt isList isPath isString;
  inherit (lib.attrsets) isDerivation mapAttrsToList;
  inherit (lib.strings) concatStrings escape escapeNixIdentifier floatToString;
  inherit (lib.trivial) boolToString functionArgs isFunction;
in
rec {
  toJSON = { }: builtins.toJSON;
  toYAML = toJSON;

  mkValueStringDefault = { }: value:
    if isInt value || isDerivation value then toString value
    else if isString value then value
    else if builtins.isBool value then boolToString value
    else if value == null then "null"
    else if isFloat value then floatToString value
    else abort "lib.generators.mkValueStringDefault cannot write ${toPretty { } value}";

  mkKeyValueDefault = { mkValueString ? mkValueStringDefault { } }: separator: key: value:
    "${escape [ separator ] key}${separator}${mkValueString value}";

  toKeyValue = { mkKeyValue ? mkKeyValueDefault { } "=", listsAsDuplicateKeys ? false, indent ? "" }: set:
    concatStrings (concatMap
      (key: map (value: indent + mkKeyValue key value + "\n")
        (if listsAsDuplicateKeys then lib.lists.toList set.${key} else [ set.${key} ]))
      (builtins.attrNames set));

  toINI = { mkSectionName ? escape [ "[" "]" ], mkKeyValue ? mkKeyValueDefault { } "=", listsAsDuplicateKeys ? false }:
    lib.strings.concatMapAttrsStringSep "\n"
      (name: section: "[${mkSectionName name}]\n" + toKeyValue { inherit mkKeyValue listsAsDuplicateKeys; } section);

  toINIWithGlobalSection = settings: { globalSection, sections ? { } }:
    lib.strings.optionalString (globalSection != { })
      (toKeyValue (removeAttrs settings [ "mkSectionName" ]) globalSection + "\n")
    + toINI settings sections;

  toPretty = { allowPrettyValues ? false, multiline ? true, indent ? "" }:
    let
      show = margin: value:
        let
          inside = if multiline then "\n${margin}  " else " ";
          outside = if multiline then "\n${margin}" else " ";
          block = open: close: items: open + inside + concatStringsSep inside items + outside + close;
          lines = filter isString (builtins.split "\n" value);
          indented = map (builtins.replaceStrings [ "\${" "''" ] [ "''\${" "'''" ]) lines;
          lastLine = lib.lists.last indented;
          arguments = concatStringsSep ", "
            (mapAttrsToList (name: optional: if optional then name + "?" else name) (functionArgs value));
        in
        if isInt value then toString value
        else if isFloat value then builtins.toJSON value
        else if isString value then
          if multiline && builtins.length lines > 1 then
            "''" + inside + concatStringsSep inside (lib.lists.init indented)
            + (if lastLine == "" then outside else inside + lastLine) + "''"
          else "\"" + concatStringsSep "\\n" (map (escape [ "\\" "\"" "\${" ]) lines) + "\""
        else if builtins.isBool value then boolToString value
        else if value == null then "null"
        else if isPath value then toString value
        else if isList value then
          if value == [ ] then "[ ]" else block "[" "]" (map (show (margin + "  ")) value)
        else if isFunction value then
          if arguments == "" then "<function>" else "<function, args: {${arguments}}>"
        else if allowPrettyValues && value ? __pretty && value ? val then value.__pretty value.val
        else if value == { } then "{ }"
        else if isDerivation value then "<derivation ${value.name or "???"}>"
        else block "{" "}" (mapAttrsToList (name: x: "${escapeNixIdentifier name} = ${show (margin + "  ") x};") value);
    in show indent;
}
