# n calls, in recursions that are each 5,000 deep, and a tree of about as many.
{ libDir, n }:
let
  sum = i: if i == 0 then 0 else i + sum (i - 1);
  count = total: i: if i == 0 then total else count (total + 1) (i - 1);
  tree = size: if size < 2 then 1 else tree (size / 2) + tree (size - size / 2);
  rounds = builtins.genList (i: 5000 - i / 1000) (n / 10000);
in
builtins.foldl' (total: depth: total + sum depth + count 0 depth) (tree (n / 2)) rounds
