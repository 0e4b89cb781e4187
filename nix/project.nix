# The flake's lib.mkProject: a shell, apps and a check that all have one firn, one engine and the
# same providers. docs/flakes.md describes the arguments.
firnFor:
{ pkgs
, self ? throw "firn.lib.mkProject needs the argument `self` for its apps and its check"
, dir ? "."
, providers ? null
, engine ? pkgs.opentofu
, packages ? [ ]
, fetchSecrets ? ""
, terranix ? null
, inputs ? self.inputs
, firn ? firnFor pkgs
}:
let
  inherit (pkgs) lib;

  # For an empty list, withPlugins gives the plain engine, which would download what nothing pins.
  engineAlone = pkgs.runCommand "engine-without-providers" { } ''
    mkdir -p $out/bin $out/libexec/terraform-providers
    cp ${pkgs.writeShellScript "engine" ''exec ${lib.getExe engine} "$@"''} $out/bin/${engine.meta.mainProgram}
  '' // { meta = { inherit (engine.meta) mainProgram; }; };

  engineWithProviders =
    if providers == null then engine
    else if providers engine.plugins == [ ] then engineAlone
    else engine.withPlugins providers;
  tools = [ firn engineWithProviders ] ++ packages;
  FIRN_ENGINE = lib.getExe engineWithProviders;
  command = "${firn}/bin/firn" + lib.optionalString (terranix != null) " ${lib.escapeShellArg "-terranix=${terranix}"}";

  enterProject = ''
    mkdir -p -- ${lib.escapeShellArg dir}
    cd -- ${lib.escapeShellArg dir}
  '';

  # The state and the cache live in the checkout, so an app works there and not in the store's copy.
  # It must not take the checkout of another flake for its own.
  enterFlake = ''
    until [[ -e flake.nix || $PWD == / ]]; do cd ..; done
    if [[ ! -e flake.nix || $(<flake.nix) != "$(<${builtins.toFile "flake.nix" (builtins.readFile "${self}/flake.nix")})" ]]; then
      echo "Error: this app runs only inside a checkout of its own flake. Change to that folder first." >&2
      exit 1
    fi
  '';

  app = name: arguments: description: {
    type = "app";
    program = toString (pkgs.writeShellScript "firn-${name}" ''
      set -euo pipefail
      export PATH=${lib.makeBinPath tools}:$PATH FIRN_ENGINE=${FIRN_ENGINE}
      ${enterFlake}
      ${enterProject}
      ${fetchSecrets}
      exec ${command} ${arguments} "$@"
    '');
    meta = { inherit description; };
  };

  # firn finds an input in the store by its hash in flake.lock, so a build must depend on each.
  asNodes = flakes: map (flake: { key = flake.outPath; inherit flake; }) (builtins.attrValues flakes);
  inputSources = map (node: node.key) (builtins.genericClosure {
    startSet = asNodes inputs;
    operator = node: asNodes (node.flake.inputs or { });
  });

  repository = self.sourceInfo.outPath;
in
{
  devShell = pkgs.mkShellNoCC { packages = tools; inherit FIRN_ENGINE; };

  apps = {
    plan = app "plan" "plan" "Show what would change";
    apply = app "apply" "apply" "Make the changes";
    destroy = app "destroy" "destroy" "Destroy every object";
    firn = app "command" "" "Run any command of firn in the project";
  };

  check = pkgs.runCommand "firn-check" {
    nativeBuildInputs = tools ++ [ pkgs.gitMinimal ];
    inherit FIRN_ENGINE inputSources;
  } ''
    export HOME=$PWD/home CHECKPOINT_DISABLE=1
    mkdir "$HOME"
    cp -R ${repository} source
    chmod -R u+w source
    cd source
    # firn looks for the flake as far up as the repository's root, and takes its source from git.
    git init --quiet --initial-branch=main
    git add --all --force
    cd ${lib.escapeShellArg ".${lib.removePrefix repository self.outPath}"}
    ${enterProject}
    ${command} check -all-envs
    shopt -s nullglob
    tests=(*.test.nix tests/*.test.nix)
    if (( ''${#tests[@]} )); then ${command} test; fi
    touch "$out"
  '';
}
