# builtins.derivation: one set for each output. Nothing is hashed until a path is read.
{ outputs ? [ "out" ], ... }@drvAttrs:
let
  paths = derivationStrict drvAttrs;
  all = map (outputName: shared // {
    inherit outputName;
    inherit (paths) drvPath;
    outPath = paths.${outputName};
    type = "derivation";
  }) outputs;
  byName = builtins.listToAttrs
    (builtins.genList (i: { name = builtins.elemAt outputs i; value = builtins.elemAt all i; }) (builtins.length outputs));
  shared = drvAttrs // byName // { inherit all drvAttrs; };
in
builtins.head all
