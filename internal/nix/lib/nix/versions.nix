lib:
let
  inherit (builtins) concatStringsSep elemAt length;
in
rec {
  inherit (builtins) compareVersions splitVersion;

  major = version: elemAt (splitVersion version) 0;
  minor = version: elemAt (splitVersion version) 1;
  patch = version: elemAt (splitVersion version) 2;
  majorMinor = version: concatStringsSep "." (lib.lists.take 2 (splitVersion version));

  pad = n: version:
    let
      numeric = builtins.head (lib.strings.splitString "-" version);
      parts = splitVersion numeric;
    in
    concatStringsSep "." (builtins.genList (i: if i < length parts then elemAt parts i else "0") n)
    + lib.strings.removePrefix numeric version;
}
