lib:
let
  inherit (builtins)
    all attrNames attrValues concatLists concatMap elemAt filter foldl' groupBy head intersectAttrs
    isAttrs length listToAttrs mapAttrs zipAttrsWith;
in
rec {
  inherit (builtins)
    attrNames attrValues catAttrs getAttr hasAttr intersectAttrs isAttrs listToAttrs mapAttrs
    removeAttrs zipAttrsWith;

  nameValuePair = name: value: { inherit name value; };
  optionalAttrs = condition: set: if condition then set else { };
  isDerivation = value: value.type or null == "derivation";

  attrByPath = path: fallback:
    let
      from = i: value:
        if i == length path then value
        else if value ? ${elemAt path i} then from (i + 1) value.${elemAt path i}
        else fallback;
    in from 0;
  hasAttrByPath = path:
    let from = i: value: i == length path || value ? ${elemAt path i} && from (i + 1) value.${elemAt path i};
    in from 0;
  longestValidPathPrefix = path: set:
    let
      depth = i: value:
        if i < length path && value ? ${elemAt path i} then depth (i + 1) value.${elemAt path i} else i;
    in lib.lists.take (depth 0 set) path;
  getAttrFromPath = path: attrByPath path (abort "cannot find attribute `${showAttrPath path}'");
  setAttrByPath = path: value: lib.lists.foldr (name: inner: { ${name} = inner; }) value path;
  showAttrPath = path:
    if path == [ ] then "<root attribute path>"
    else builtins.concatStringsSep "." (map lib.strings.escapeNixIdentifier path);

  attrVals = names: set: map (name: set.${name}) names;
  getAttrs = names: set: genAttrs names (name: set.${name});
  genAttrs = names: f: listToAttrs (map (name: { inherit name; value = f name; }) names);
  genAttrs' = list: f: listToAttrs (map f list);
  mapAttrsToList = f: set: attrValues (mapAttrs f set);
  attrsToList = mapAttrsToList nameValuePair;
  mapAttrs' = f: set: listToAttrs (mapAttrsToList f set);
  concatMapAttrs = f: set: mergeAttrsList (mapAttrsToList f set);
  filterAttrs = keep: set: removeAttrs set (filter (name: !keep name set.${name}) (attrNames set));
  filterAttrsRecursive = keep: set:
    mapAttrs (_: value: if isAttrs value then filterAttrsRecursive keep value else value) (filterAttrs keep set);

  foldlAttrs = f: start: set: lib.lists.foldl' (result: name: f result name set.${name}) start (attrNames set);
  foldAttrs = f: start: sets: zipAttrsWith (_: lib.lists.foldr f start) sets;

  collect = matches: value:
    if matches value then [ value ]
    else if isAttrs value then concatMap (collect matches) (attrValues value)
    else [ ];

  cartesianProduct = lists:
    foldl' (sets: name: concatMap (set: map (value: set // { ${name} = value; }) lists.${name}) sets)
      [ { } ] (attrNames lists);
  mapCartesianProduct = f: lists: map f (cartesianProduct lists);

  mapAttrsRecursive = mapAttrsRecursiveCond (_: true);
  mapAttrsRecursiveCond = descend: f:
    let
      below = path: mapAttrs (name: value:
        if isAttrs value && descend value then below (path ++ [ name ]) value else f (path ++ [ name ]) value);
    in below [ ];
  mapAttrsToListRecursive = mapAttrsToListRecursiveCond (_: _: true);
  mapAttrsToListRecursiveCond = descend: f:
    let
      below = path: set: concatLists (mapAttrsToList (name: at (path ++ [ name ])) set);
      at = path: value: if isAttrs value && descend path value then below path value else [ (f path value) ];
    in below [ ];

  zipAttrs = zipAttrsWith (_: values: values);
  zipAttrsWithNames = names: f: sets: genAttrs names (name: f name (builtins.catAttrs name sets));

  # Halving keeps the copying at n log n.
  mergeAttrsList = sets:
    let
      merge = from: n:
        if n == 1 then elemAt sets from else merge from (n / 2) // merge (from + n / 2) (n - n / 2);
    in if sets == [ ] then { } else merge 0 (length sets);

  recursiveUpdateUntil = stop:
    let
      below = path: old: new: old // new // mapAttrs (name: value:
        let here = path ++ [ name ];
        in if stop here old.${name} value then value else below here old.${name} value
      ) (intersectAttrs old new);
    in below [ ];
  recursiveUpdate = recursiveUpdateUntil (_: old: new: !(isAttrs old && isAttrs new));
  overrideExisting = old: new: mapAttrs (name: value: new.${name} or value) old;
  unionOfDisjoint = a: b:
    a // b // mapAttrs (name: _: throw "lib.attrsets.unionOfDisjoint: both sets have ${builtins.toJSON name}")
      (intersectAttrs a b);

  matchAttrs = pattern: set:
    assert isAttrs pattern;
    all (name: set ? ${name} && (
      let wanted = pattern.${name}; value = set.${name};
      in if isAttrs wanted then isAttrs value && matchAttrs wanted value else wanted == value
    )) (attrNames pattern);

  # Deeper updates come first; those of one path, in their order.
  updateManyAttrsByPath =
    let
      at = depth: present: updates: value:
        let
          parts = builtins.partition (update: length update.path == depth) updates;
          children = groupBy (update: elemAt update.path depth) parts.wrong;
          absent = name: throw "lib.updateManyAttrsByPath: the set has no ${
            showAttrPath (lib.lists.take (depth + 1) (head children.${name}).path)}";
          inner =
            if parts.wrong == [ ] then value
            else if !present then mapAttrs (name: deeper: at (depth + 1) false deeper (absent name)) children
            else if isAttrs value then
              value // mapAttrs (name: deeper: at (depth + 1) (value ? ${name}) deeper (value.${name} or (absent name))) children
            else throw "lib.updateManyAttrsByPath: ${showAttrPath (lib.lists.take depth (head parts.wrong).path)} is not a set";
        in lib.lists.foldl (old: update: update.update old) inner parts.right;
    in at 0 true;

  getOutput = output: package:
    if package.outputSpecified or false then package else package.${output} or package.out or package;
  getBin = getOutput "bin";
  getDev = getOutput "dev";
  getLib = getOutput "lib";
}
