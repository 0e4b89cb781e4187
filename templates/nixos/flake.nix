{
  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-26.05";
  # Replace this with the URL that you took firn from, such as git+ssh://HOST/firn.
  inputs.firn.url = "flake:firn";
  inputs.firn.inputs.nixpkgs.follows = "nixpkgs";

  outputs = { self, nixpkgs, firn }:
    let
      eachSystem = output: nixpkgs.lib.genAttrs [ "x86_64-linux" "aarch64-linux" "x86_64-darwin" "aarch64-darwin" ] (system: output (project system));

      project = system: firn.lib.mkProject rec {
        inherit self;
        pkgs = nixpkgs.legacyPackages.${system};
        # flake.lock pins these. For example: p: [ p.hashicorp_aws p.hashicorp_random ]
        providers = p: [ ];
        packages = [ pkgs.openssh pkgs.sops ];
      };

      addresses = import ./hosts;
    in
    {
      apps = eachSystem (project: project.apps); # nix run .#plan, .#apply, .#destroy
      devShells = eachSystem (project: { default = project.devShell; }); # nix develop
      checks = eachSystem (project: { firn = project.check; }); # nix flake check

      nixosConfigurations = builtins.mapAttrs (name: _: nixpkgs.lib.nixosSystem {
        modules = [ ./hosts/common.nix ./hosts/${name}/configuration.nix ];
        # infra.nix replaces these, and can pass values that exist only after apply.
        specialArgs = { inherit addresses; };
      }) addresses;
    };
}
