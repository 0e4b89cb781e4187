# nixpkgs' lib/lists.nix, with a toposort in which a late value puts nothing before anything.
if builtins.isFunction imported && builtins.functionArgs imported == { lib = false; } then
  { lib }:
  let lists = imported { inherit lib; }; in
  if lists ? toposort then lists // { toposort = before: lists.toposort (a: b: isCertain (before a b)); } else lists
else imported
