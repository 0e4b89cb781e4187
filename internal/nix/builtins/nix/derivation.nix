# builtins.derivation: one set for each output. Nothing is hashed until a path is read.
let
  several = outputs: drvAttrs:
    let
      paths = derivationStrict drvAttrs;
      all = map (outputName: shared // {
        inherit outputName;
        drvPath = paths.drvPath;
        outPath = paths.${outputName};
        type = "derivation";
      }) outputs;
      byName = builtins.listToAttrs
        (builtins.genList (i: { name = builtins.elemAt outputs i; value = builtins.elemAt all i; }) (builtins.length outputs));
      shared = drvAttrs // byName // { inherit all drvAttrs; };
    in
    builtins.head all;

  # The same for the usual outputs, in less memory.
  usual = [ "out" ];
  single = drvAttrs:
    let
      paths = derivationStrict drvAttrs;
      out = drvAttrs // {
        inherit out drvAttrs;
        all = [ out ];
        outputName = "out";
        drvPath = paths.drvPath;
        outPath = paths.out;
        type = "derivation";
      };
    in
    out;
in
{ outputs ? usual, ... }@drvAttrs: if outputs == usual then single drvAttrs else several outputs drvAttrs
