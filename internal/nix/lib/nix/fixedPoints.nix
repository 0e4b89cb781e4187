lib:
rec {
  fix = f: let self = f self; in self;
  fix' = f: let self = f self // { __unfix__ = f; }; in self;

  converge = f: value: let next = f value; in if next == value then value else converge f next;

  extends = overlay: f: final: let previous = f final; in previous // overlay final previous;

  composeExtensions = first: second: final: previous:
    let changes = first final previous; in changes // second final (previous // changes);
  composeManyExtensions = lib.lists.foldr composeExtensions (_: _: { });

  makeExtensible = makeExtensibleWithCustomName "extend";
  makeExtensibleWithCustomName = name: f:
    fix' (self: f self // { ${name} = overlay: makeExtensibleWithCustomName name (extends overlay f); });

  toExtension = f: final: previous:
    if !lib.trivial.isFunction f then f
    else let once = f previous; in if lib.trivial.isFunction once then f final previous else once;
}
