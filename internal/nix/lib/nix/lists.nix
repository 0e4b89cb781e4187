lib:
let
  inherit (builtins)
    any attrNames attrValues concatLists concatMap elem elemAt filter genList groupBy head
    isList length mapAttrs seq sort;
  inherit (lib.trivial) compare max min;
  indices = list: genList (i: i) (length list);
in
rec {
  inherit (builtins)
    all any concatLists concatMap elem elemAt filter genList groupBy head isList length map
    partition sort tail;

  singleton = x: [ x ];
  toList = x: if isList x then x else [ x ];
  optional = condition: x: if condition then [ x ] else [ ];
  optionals = condition: list: if condition then list else [ ];
  range = from: to: if from > to then [ ] else genList (i: from + i) (to - from + 1);
  replicate = n: x: genList (_: x) n;
  forEach = list: f: map f list;
  flatten = x: if isList x then concatMap flatten x else [ x ];
  concatAttrValues = set: concatLists (attrValues set);

  foldr = f: start: list:
    let
      size = length list;
      from = i: if i == size then start else f (elemAt list i) (from (i + 1));
    in from 0;
  foldl = f: start: list:
    let upTo = n: if n == 0 then start else f (upTo (n - 1)) (elemAt list (n - 1));
    in upTo (length list);
  foldl' = f: start: seq start (builtins.foldl' f start);

  imap0 = f: list: genList (i: f i (elemAt list i)) (length list);
  imap1 = f: list: genList (i: f (i + 1) (elemAt list i)) (length list);
  ifilter0 = keep: list: map (elemAt list) (filter (i: keep i (elemAt list i)) (indices list));
  remove = unwanted: filter (x: x != unwanted);
  count = matches: list: length (filter matches list);

  findFirstIndex = matches: fallback: list:
    let
      # A fold keeps the stack flat, and tests nothing after the first match.
      step = found: i: if found == null && matches (elemAt list i) then i else found;
      index = builtins.foldl' step null (indices list);
    in if index == null then fallback else index;
  findFirst = matches: fallback: list:
    let index = findFirstIndex matches null list;
    in if index == null then fallback else elemAt list index;
  findSingle = matches: none: several: list:
    let found = filter matches list;
    in if length found == 0 then none else if length found == 1 then head found else several;

  groupBy' = f: start: key: list: mapAttrs (_: foldl f start) (groupBy key list);

  zipListsWith = f: as: bs: genList (i: f (elemAt as i) (elemAt bs i)) (min (length as) (length bs));
  zipLists = zipListsWith (fst: snd: { inherit fst snd; });
  reverseList = list: let end = length list - 1; in genList (i: elemAt list (end - i)) (length list);

  sublist = start: n: list:
    let size = length list;
    in genList (i: elemAt list (start + i)) (if start >= size then 0 else min n (size - start));
  take = sublist 0;
  drop = n: list: sublist n (length list) list;
  takeEnd = n: list: drop (max 0 (length list - n)) list;
  dropEnd = n: list: take (max 0 (length list - n)) list;
  last = list:
    if list == [ ] then throw "lib.last: the list is empty" else elemAt list (length list - 1);
  init = list: if list == [ ] then throw "lib.init: the list is empty" else take (length list - 1) list;
  replaceElemAt = list: index: x:
    if index < 0 || index >= length list then
      throw "lib.replaceElemAt: index ${toString index} is outside a list of ${toString (length list)}"
    else imap0 (i: old: if i == index then x else old) list;

  hasPrefix = prefix: list: take (length prefix) list == prefix;
  removePrefix = prefix: list:
    if hasPrefix prefix list then drop (length prefix) list
    else throw "lib.lists.removePrefix: the second list does not start with the first";
  commonPrefix = as: bs:
    let same = zipListsWith (a: b: a == b) as bs;
    in take (findFirstIndex (equal: !equal) (length same) same) as;

  unique = builtins.foldl' (seen: x: if elem x seen then seen else seen ++ [ x ]) [ ];
  uniqueStrings = list: attrNames (groupBy (x: x) list);
  allUnique = list: length (unique list) == length list;
  intersectLists = wanted: filter (x: elem x wanted);
  subtractLists = unwanted: filter (x: !elem x unwanted);
  mutuallyExclusive = as: bs: length as == 0 || !any (x: elem x as) bs;

  sortOn = key: list:
    map (entry: entry.value) (sort (a: b: a.key < b.key) (map (value: { key = key value; inherit value; }) list));

  compareLists = order: as: bs:
    findFirst (result: result != 0) (compare (length as) (length bs)) (zipListsWith order as bs);

  naturalSort = list:
    let
      pieces = text: map (piece: if isList piece then lib.strings.toInt (head piece) else piece)
        (builtins.split "(0|[1-9][0-9]*)" text);
      keyed = map (value: { key = pieces value; inherit value; }) list;
    in map (entry: entry.value) (sort (a: b: compareLists compare a.key b.key < 0) keyed);

  listDfs = stopOnCycles: before: list:
    let
      descend = current: visited: rest:
        let
          loops = filter (x: before x current) visited;
          earlier = builtins.partition (x: before x current) rest;
        in
        if stopOnCycles && loops != [ ] then { cycle = current; inherit loops visited rest; }
        else if earlier.right == [ ] then { minimal = current; inherit visited rest; }
        else descend (head earlier.right) ([ current ] ++ visited) (tail earlier.right ++ earlier.wrong);
    in descend (head list) [ ] (tail list);

  toposort = before: list:
    let
      found = listDfs true before list;
      others = toposort before (found.visited ++ found.rest);
    in
    if length list < 2 then { result = list; }
    else if found ? cycle then { cycle = reverseList ([ found.cycle ] ++ found.visited); inherit (found) loops; }
    else if others ? cycle then others
    else { result = [ found.minimal ] ++ others.result; };
}
