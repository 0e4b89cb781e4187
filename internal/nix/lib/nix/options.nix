lib:
let
  inherit (builtins) all concatStringsSep head isAttrs isBool isInt isList isString length;
in
rec {
  isOption = value: value._type or null == "option";

  mkOption =
    { default ? null, defaultText ? null, example ? null, description ? null, relatedPackages ? null
    , type ? null, apply ? null, internal ? null, visible ? null, readOnly ? null
    }@declaration: declaration // { _type = "option"; };

  mkEnableOption = what: mkOption {
    type = lib.types.bool;
    default = false;
    example = true;
    description = "Whether to enable ${what}.";
  };

  literalExpression = text: assert isString text; { _type = "literalExpression"; inherit text; };
  literalMD = text: assert isString text; { _type = "literalMD"; inherit text; };

  getValues = map (definition: definition.value);
  getFiles = map (definition: definition.file);

  showOption = path:
    let show = name: if name == "*" || builtins.match "<.*>" name != null then name else lib.strings.escapeNixIdentifier name;
    in concatStringsSep "." (map show path);

  mergeDefaultOption = path: definitions:
    let values = getValues definitions;
    in
    if length values == 1 then head values
    else if all lib.trivial.isFunction values then
      x: mergeDefaultOption path (map (definition: definition // { value = definition.value x; }) definitions)
    else if all isList values then builtins.concatLists values
    else if all isAttrs values then lib.attrsets.mergeAttrsList values
    else if all isBool values then builtins.any (value: value) values
    else if all isString values then concatStringsSep "" values
    else if all (value: isInt value && value == head values) values then head values
    else lib.engine.refuse path "has definitions that cannot be merged" definitions;

  mergeOneOption = path: definitions:
    if length definitions == 1 then (head definitions).value
    else lib.engine.refuse path "may be defined only once" definitions;

  mergeEqualOption = path: definitions:
    let first = (head definitions).value;
    in
    if all (definition: definition.value == first) (builtins.tail definitions) then first
    else lib.engine.refuse path "has conflicting definitions (lib.mkForce or lib.mkDefault picks one)" definitions;
}
