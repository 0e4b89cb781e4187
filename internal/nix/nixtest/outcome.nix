# The value of the program in N.nix, written out with all that can tell two values apart.
lib: form: n:
let
  inherit (builtins) attrNames concatStringsSep functionArgs getContext hasContext toJSON typeOf;
  show = depth: value:
    let type = typeOf value;
    in
    if depth > 12 then "…"
    else if type == "string" then ''"${value}"'' + (if hasContext value then toJSON (getContext value) else "")
    else if type == "path" then toString value
    else if type == "lambda" then "<${toJSON (functionArgs value)}>"
    else if type == "list" then "[ ${concatStringsSep " " (map (show (depth + 1)) value)} ]"
    else if type == "float" then "${toJSON value}/${toString value}"
    else if type != "set" then toJSON value
    else if value ? drvAttrs then "<${show depth value.drvPath} ${show depth value.outPath} ${toString (attrNames value)}>"
    else "{ ${concatStringsSep " " (map (name: "${name} = ${show (depth + 1) value.${name}};") (attrNames value))} }";
  text = builtins.unsafeDiscardStringContext (show 0 (import (./. + "/${toString n}.nix") lib));
in
if form == "text" then text
else if (builtins.tryEval text).success then builtins.hashString "md5" text
else "caught"
