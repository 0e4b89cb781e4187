lib:
let
  inherit (builtins) elemAt foldl' fromJSON isAttrs match readFile substring;
  isPlainFunction = builtins.isFunction;
in
rec {
  inherit (builtins)
    add bitAnd bitOr bitXor ceil deepSeq div floor genericClosure isBool isFloat isInt lessThan mul
    pathExists readFile seq sub;

  id = x: x;
  const = x: _: x;
  flip = f: a: b: f b a;
  pipe = foldl' (value: f: f value);
  concat = a: b: a ++ b;
  mergeAttrs = a: b: a // b;
  "or" = a: b: a || b;
  and = a: b: a && b;
  xor = a: b: !a != !b;
  bitNot = n: -1 - n;
  boolToString = b: if b then "true" else "false";
  boolToYesNo = b: if b then "yes" else "no";
  defaultTo = fallback: value: if value == null then fallback else value;
  mapNullable = f: value: if value == null then null else f value;

  min = a: b: if a < b then a else b;
  max = a: b: if a > b then a else b;
  mod = n: divisor: n - divisor * builtins.div n divisor;
  compare = a: b: if a < b then -1 else if a > b then 1 else 0;

  importJSON = file: fromJSON (readFile file);
  importTOML = file: fromTOML (readFile file);

  inherit (builtins) warn;
  warnIf = condition: message: if condition then warn message else id;
  warnIfNot = condition: warnIf (!condition);
  showWarnings = messages: value: lib.lists.foldr warn value messages;
  info = message: builtins.trace "INFO: ${message}";
  throwIf = condition: message: if condition then throw message else id;
  throwIfNot = condition: throwIf (!condition);

  isFunction = f: isPlainFunction f || isAttrs f && f ? __functor && isFunction (f.__functor f);
  toFunction = value: if isFunction value then value else _: value;
  functionArgs = f:
    if f ? __functor then f.__functionArgs or (functionArgs (f.__functor f))
    else builtins.functionArgs f;
  setFunctionArgs = f: arguments: { __functor = _: f; __functionArgs = arguments; };
  mirrorFunctionArgs = model: f: setFunctionArgs f (functionArgs model);

  toBaseDigits = base: n:
    let digits = rest: if rest < base then [ rest ] else digits (rest / base) ++ [ (mod rest base) ];
    in
    assert builtins.isInt base && builtins.isInt n && base >= 2 && n >= 0;
    digits n;

  toHexString = n:
    builtins.concatStringsSep "" (map (digit: substring digit 1 "0123456789ABCDEF") (toBaseDigits 16 n));

  fromHexString = text:
    let parts = match "(0x)?([0-9A-Fa-f][0-9A-Fa-f_]*)" text;
    in
    if parts == null then abort "lib.fromHexString: ${builtins.toJSON text} is not a hexadecimal number"
    else (fromTOML "n = 0x${elemAt parts 1}").n;
}
