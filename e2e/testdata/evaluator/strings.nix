# A configuration file of n entries, built, rewritten and taken apart again.
{ libDir, n }:
let
  lib = import libDir;
  entry = i: let name = "host-${toString i}"; in ''
    [${lib.toUpper name}]
    address = 10.${toString (i / 65536)}.${toString (lib.mod (i / 256) 256)}.${toString (lib.mod i 256)}
    command = ${lib.escapeShellArg "run ${name}" + lib.optionalString (lib.hasSuffix "0" name) " --first"}
  '';
  text = lib.replaceStrings [ "=" "host" ] [ ":=" "node" ] (lib.concatStringsSep "\n" (lib.genList entry n));
in
[ (lib.length (lib.splitString "\n" text)) (builtins.hashString "sha256" text) ]
