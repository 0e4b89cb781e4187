# Leaves out Haskell and GNOME's extensions, whose lists are so large that some copies of nixpkgs lack them.
final: _:
let standIn = final.hello // { compiler = final.hello; }; in
{
  shellcheck = standIn;
  shellcheck-minimal = standIn;
  pandoc = standIn;
  haskell = throw "left out";
  haskellPackages = throw "left out";
  gnomeExtensions = throw "left out";
}
