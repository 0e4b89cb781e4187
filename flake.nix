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
    in
    {
      packages = nixpkgs.lib.genAttrs systems (system: { default = package nixpkgs.legacyPackages.${system}; });
      lib.generateSchema = nixpkgs.lib.genAttrs systems (system: import ./nix/generate-schema.nix {
        pkgs = nixpkgs.legacyPackages.${system};
        firn = self.packages.${system}.default;
      });
    };
}
