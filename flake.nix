{
  description = "Infrastructure as code in plain Nix, applied by OpenTofu";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-26.05";

  outputs = { self, nixpkgs }:
    let
      systems = [ "x86_64-linux" "aarch64-linux" "x86_64-darwin" "aarch64-darwin" ];
      version = "0-unstable-${self.shortRev or "dirty"}";

      package = pkgs: pkgs.buildGo126Module {
        pname = "firn";
        inherit version;
        src = self;
        # scripts/vendor-hash keeps this up to date.
        vendorHash = "sha256-xCQtnf1d8VU4DW3JTV7s/Dy8quHtd2ci0ZSyIZ03Py0=";
        subPackages = [ "cmd/firn" ];
        env.CGO_ENABLED = 0;
        ldflags = [ "-s" "-w" "-X firn/internal/ui/cli.release=${version}" ];

        nativeBuildInputs = [ pkgs.installShellFiles pkgs.makeWrapper ];
        # An engine on the user's PATH comes first.
        postInstall = ''
          for shell in bash zsh fish; do
            $out/bin/firn completion $shell >firn.$shell
          done
          installShellCompletion firn.bash firn.zsh firn.fish
          wrapProgram $out/bin/firn --suffix PATH : ${pkgs.opentofu}/bin
        '';

        meta = {
          license = pkgs.lib.licenses.asl20;
          mainProgram = "firn";
        };
      };

      eachSystem = make: nixpkgs.lib.genAttrs systems (system: make system nixpkgs.legacyPackages.${system});
      firnFor = pkgs: self.packages.${pkgs.stdenv.hostPlatform.system}.default;

      template = path: description: next: {
        inherit path description;
        welcomeText = ''
          ${next}

          In `flake.nix`, set the input `firn` to the URL that this template came from. Then run `nix run .#apply`.

          Keep this folder in git: outside a repository, Nix copies the state into its store, where all can read it.
        '';
      };
    in
    {
      packages = eachSystem (_: pkgs: { default = package pkgs; });
      overlays.default = final: _: { firn = package final; };
      devShells = eachSystem (_: pkgs: { default = self.lib.mkDevShell { inherit pkgs; }; });

      lib.mkProject = import ./nix/project.nix firnFor;
      lib.mkDevShell = options: (self.lib.mkProject options).devShell;
      lib.generateSchema = eachSystem (system: pkgs: import ./nix/generate-schema.nix {
        inherit pkgs;
        firn = self.packages.${system}.default;
      });

      flakeModules.default = import ./nix/flake-module.nix self.lib.mkProject;

      templates = {
        default = template ./templates/default "A project that needs no provider and no account" "The project is `infra.nix`.";
        nickel = template ./templates/nickel "A project in Nickel that needs no provider and no account" "The project is `main.ncl`.";
        nixos = template ./templates/nixos "NixOS hosts, deployed over SSH" "`hosts/default.nix` says how to add a host.";
      };
    };
}
