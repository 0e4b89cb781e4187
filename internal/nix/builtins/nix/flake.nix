# Calls a flake with the inputs that its lock file pins.
#
#   lock        the lock file's content, or null
#   fetch       gives the sourceInfo of a locked reference
#   locked      the flake's own locked reference; or, for a flake in a local folder:
#   sourceInfo  its source, subdir its folder in that source, and file its flake.nix on disk
{ lock, fetch, locked ? { }, sourceInfo ? fetch (removeAttrs locked [ "dir" "__final" ]), subdir ? locked.dir or "", file ? null }:
let
  inherit (builtins) attrNames filter foldl' head isList mapAttrs substring;

  root = lock.root or "root";
  nodes =
    if lock == null then { ${root} = { }; }
    else if lock.version or 0 < 5 || lock.version > 7 then
      abort "flake.lock has version ${toString (lock.version or "none")}, and firn reads versions 5 to 7"
    else lock.nodes;

  # An input is the key of a node, or a path of input names that it follows from the root.
  keyOf = input: if isList input then follow input else input;
  follow = foldl' (key: name: keyOf nodes.${key}.inputs.${name}) root;

  below = folder: relative: if relative == "" || relative == "." then folder else "${folder}/${relative}";

  # Locks older than Nix 2.26 do not record the parent of a relative path.
  parentOf = key: node:
    if node ? parent then follow node.parent
    else head (filter (other: builtins.elem key (builtins.attrValues (nodes.${other}.inputs or { }))) (attrNames nodes));

  called = mapAttrs (key: node:
    let
      isRelative = node.locked.type or null == "path" && substring 0 1 node.locked.path != "/";
      parent = called.${parentOf key node};
      source =
        if key == root then sourceInfo
        else if isRelative then parent.source
        else fetch (node.info or { } // removeAttrs node.locked [ "dir" ]);
      outPath =
        if key == root then below source.outPath subdir
        else below (if isRelative then below parent.outPath node.locked.path else source.outPath) (node.locked.dir or "");

      inputs = mapAttrs (_: input: called.${keyOf input}.flake) (node.inputs or { })
        // (if key == root && file != null then unpinned else { });
      outputs = (import (outPath + "/flake.nix")).outputs (inputs // { self = flake; });
      flake =
        if node.flake or true then
          outputs // source // { _type = "flake"; sourceInfo = source; inherit inputs outPath outputs; }
        else source // { sourceInfo = source; inherit outPath; };
    in { inherit flake inputs outPath source; }) nodes;

  # The inputs that flake.nix asks for and the lock file lacks.
  unpinned =
    let declared = import file;
    in mapAttrs (name: _: abort "flake.lock does not pin the input `${name}`: run `nix flake lock`")
      (removeAttrs (builtins.functionArgs declared.outputs // declared.inputs or { })
        ([ "self" ] ++ attrNames (nodes.${root}.inputs or { })));
in
{
  inherit (called.${root}) flake;
  arguments = called.${root}.inputs // { self = called.${root}.flake; };
}
