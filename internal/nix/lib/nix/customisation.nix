lib:
let
  inherit (lib.trivial) functionArgs isFunction mirrorFunctionArgs setFunctionArgs toFunction;

  # A callable set keeps its other members.
  makeOverridable = f:
    if !builtins.isAttrs f then overridable f
    else f // overridable f // lib.attrsets.optionalAttrs (f ? override) { override = changes: makeOverridable (f.override changes); };

  overridable = f: mirrorFunctionArgs f (arguments:
    let
      result = f arguments;
      override = mirrorFunctionArgs f (changes: makeOverridable f (arguments // toFunction changes arguments));
    in
    if builtins.isAttrs result then
      result // { inherit override; } // lib.attrsets.optionalAttrs (result ? overrideAttrs) {
        overrideAttrs = change: makeOverridable (mirrorFunctionArgs f (x: (f x).overrideAttrs change)) arguments;
      }
    else if isFunction result then setFunctionArgs result (functionArgs result) // { inherit override; }
    else result);
in
{
  inherit makeOverridable;

  callPackageWith = scope: file: arguments:
    let f = if isFunction file then file else import file;
    in makeOverridable f (builtins.intersectAttrs (functionArgs f) scope // arguments);
}
