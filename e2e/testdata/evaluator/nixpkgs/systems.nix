# The derivation paths of n NixOS systems, which differ in their names and services.
# With shared = true they take one package set, where each would otherwise make its own.
{ nixpkgs, n, shared ? false }:
let
  system = "x86_64-linux";
  overlays = [ (import ./overlay.nix) ];
  pkgs = import nixpkgs { inherit system overlays; config = { }; };
  roles = [
    { services.nginx = { enable = true; virtualHosts."example.org".root = "/srv/www"; }; services.postgresql.enable = true; }
    { services.redis.servers.cache.enable = true; }
    { services.prometheus = { enable = true; exporters.node.enable = true; }; }
    { virtualisation.docker.enable = true; }
    { services.mysql = { enable = true; package = pkgs.mariadb; }; }
    { services.caddy.enable = true; services.fail2ban.enable = true; }
    { services.postfix.enable = true; }
    { services.grafana.enable = true; }
    { services.unbound.enable = true; services.chrony.enable = true; }
    { services.gitea.enable = true; }
  ];
  host = i: import (nixpkgs + "/nixos/lib/eval-config.nix") {
    system = null;
    modules = [
      (builtins.elemAt roles (i - i / 10 * 10))
      { nixpkgs = if shared then { inherit pkgs; } else { hostPlatform = system; inherit overlays; }; }
      {
        networking.hostName = "host${toString i}";
        networking.firewall.allowedTCPPorts = [ 80 443 ];
        services.openssh.enable = true;
        users.users.admin = { isNormalUser = true; extraGroups = [ "wheel" ]; };
        boot.loader.grub.device = "/dev/vda";
        fileSystems."/" = { device = "/dev/vda1"; fsType = "ext4"; };
        system.stateVersion = "24.05";
      }
    ];
  };
in
builtins.genList (i: (host i).config.system.build.toplevel.drvPath) n
