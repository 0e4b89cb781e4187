# The few parts of nixpkgs that firn's flake uses. The builds are real, and wrap the programs of the
# machine, which the test lists in machine.json. It also copies firn's built-in library to lib/.
{
  outputs = _:
    let
      machine = builtins.fromJSON (builtins.readFile ./machine.json);
      lib = import ./lib { load = name: import ./lib/${name}.nix; publish = _: set: set; extra = { }; };

      runCommand = name: variables: script: derivation (variables // {
        inherit name;
        inherit (machine) system;
        builder = machine.bash;
        # Nix kills a builder that closes its output, as the last command may if it takes the shell's place.
        args = [ "-ec" "${script}\nexit" ];
        PATH = lib.makeBinPath variables.nativeBuildInputs or [ ] + ":/usr/bin:/bin";
      });
      writeShellScript = name: text: runCommand name { text = "#!${machine.bash}\n${text}"; } ''printf %s "$text" >$out; chmod +x $out'';
      program = name: runCommand name { } "mkdir -p $out/bin; ln -s ${machine.${name}} $out/bin/${name}";

      # The engine finds no provider but those that it comes with, and asks no registry.
      withPlugins = pick: runCommand "opentofu" { plugins = pick providers; } ''
        mkdir -p $out/bin $out/none
        for plugin in $plugins; do cp -R --no-preserve=mode $plugin/libexec $out; done
        echo "provider_installation { filesystem_mirror { path = \"$out/none\" } }" >$out/tofurc
        printf '#!/bin/sh\nTF_CLI_CONFIG_FILE=%s exec %s "$@"\n' $out/tofurc ${machine.tofu} >$out/bin/tofu
        chmod -R +x $out
      '' // { meta.mainProgram = "tofu"; };
      providers.hashicorp_random = runCommand "random" { inherit (machine) build; } ''
        dir=$out/libexec/terraform-providers/${machine.provider}
        mkdir -p $dir
        printf '#!/bin/sh\n# %s\nexec %s "$@"\n' $out ${machine.mirror}/${machine.provider}/terraform-provider-* >$dir/terraform-provider-random
      '';
    in
    {
      inherit lib;
      legacyPackages.${machine.system} = {
        inherit lib runCommand writeShellScript;
        stdenv.hostPlatform = { inherit (machine) system; };
        mkShellNoCC = { packages, ... }@variables: runCommand "shell" (variables // { nativeBuildInputs = packages; outputs = [ "out" ]; }) "touch $out";
        buildGo126Module = _: program "firn";
        opentofu = withPlugins (_: [ ]) // { inherit withPlugins; plugins = providers; };
        gitMinimal = program "git";
        nickel = program "nickel";
        openssh = program "ssh";
        sops = program "sops";
      };
    };
}
