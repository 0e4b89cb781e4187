# <nix/fetchurl.nix>: a download by Nix's own builder. Every attribute counts toward the path of
# the derivation, so they are exactly those that Nix sets.
{ url, name ? baseNameOf (toString url), executable ? false, unpack ? false, system ? null, ... }@arguments:
let
  algorithm = builtins.head (builtins.filter (name: arguments.${name} or "" != "") [ "hash" "sha512" "sha1" "md5" ] ++ [ "sha256" ]);
in
derivation {
  inherit url name executable unpack;
  urls = [ url ];
  system = "builtin";
  builder = "builtin:fetchurl";
  preferLocalBuild = true;
  impureEnvVars = map (protocol: "${protocol}_proxy") [ "http" "https" "ftp" "all" "no" ];
  outputHash = arguments.outputHash or arguments.${algorithm} or "";
  outputHashAlgo = arguments.outputHashAlgo or (if algorithm == "hash" then "" else algorithm);
  outputHashMode = if executable || unpack then "recursive" else "flat";
}
