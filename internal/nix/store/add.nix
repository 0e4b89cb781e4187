# Adds sources and texts to the store, in order, and gives their paths.
objects:
let
  add = object:
    if object ? root then
      builtins.path {
        inherit (object) name recursive;
        path = /. + object.root;
        filter = path: _: object.entries ? ${path};
      }
    else
      builtins.toFile object.name
        (builtins.concatStringsSep "" (map (path: builtins.substring 0 0 (builtins.storePath path)) object.references or [ ])
          + builtins.readFile object.file);
in
map add objects
