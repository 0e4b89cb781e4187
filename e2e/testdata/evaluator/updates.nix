# Sets of n members, made, updated in large and small steps, and read.
{ libDir, n }:
let
  inherit (builtins) attrNames attrValues foldl' genList length listToAttrs mapAttrs;
  set = step: listToAttrs (genList (i: { name = "key${toString (i * step)}"; value = i; }) n);
  merged = foldl' (all: step: all // set step) { } [ 1 2 3 ];
  patched = foldl' (all: i: all // { "key${toString i}" = -i; }) merged (genList (i: i) 100);
in
[ (length (attrNames patched)) (foldl' builtins.add 0 (attrValues (mapAttrs (_: v: v + 1) patched))) ]
