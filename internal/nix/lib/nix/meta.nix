lib:
rec {
  getExe = package: getExe' package (package.meta.mainProgram or (lib.trivial.warn
    "lib.getExe: ${lib.strings.getName package} has no meta.mainProgram, so its name is taken; lib.getExe' names the program"
    (lib.strings.getName package)));

  getExe' = package: program:
    if !lib.attrsets.isDerivation package then throw "lib.getExe': the first argument is not a derivation"
    else if builtins.match ".*/.*" program != null then throw "lib.getExe': ${program} is not the name of a program"
    else "${lib.attrsets.getBin package}/bin/${program}";
}
