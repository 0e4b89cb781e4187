# Leaves out Haskell and GNOME's extensions, whose lists are so large that some copies of nixpkgs lack them.
final: _:
let standIn = final.hello // { compiler = final.hello; }; in
{
  shellcheck = standIn;
  shellcheck-minimal = standIn;
  pandoc = standIn;
  haskell = throw "left out";
  haskellPackages = throw "left out";
}
// builtins.listToAttrs (map (version: { name = "gnome${version}Extensions"; value = throw "left out"; })
  [ "" "38" "40" "41" "42" "43" "44" "45" "46" ])
