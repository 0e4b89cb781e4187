{
  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-25.11";
  inputs.disko.url = "github:nix-community/disko";
  inputs.disko.inputs.nixpkgs.follows = "nixpkgs";

  outputs = { nixpkgs, disko, ... }: {
    nixosConfigurations = nixpkgs.lib.genAttrs [ "web" "db" ] (name: nixpkgs.lib.nixosSystem {
      modules = [ disko.nixosModules.disko ./hosts/common.nix ./hosts/${name}.nix { networking.hostName = name; } ];
    });
  };
}
