# Each member of `late` is used in one usual place.
{ late, lib, pkgs, ... }:
{
  networking = {
    hostName = late.hostName;
    domain = late.domain;
    hostId = late.hostId;
    defaultGateway = late.gateway;
    defaultGateway6 = { address = late.gateway6; interface = "eth0"; };
    nameservers = [ late.nameserver ];
    timeServers = [ late.timeServer ];
    useDHCP = false;
    interfaces.eth0.ipv4.addresses = [ { address = late.address; prefixLength = 24; } ];
    hosts.${late.peer} = [ "db" ];
    firewall.allowedTCPPorts = [ (lib.toInt late.openPort) ];
    firewall.extraCommands = "iptables -A nixos-fw -s ${late.trusted} -j nixos-fw-accept";
    wireguard.interfaces.wg0 = {
      privateKeyFile = "/run/keys/wg";
      peers = [ { name = "hub"; publicKey = "aGk="; allowedIPs = [ "10.9.0.0/24" ]; endpoint = "${late.endpoint}:51820"; } ];
    };
  };
  time.timeZone = late.timeZone;
  users.motd = "Welcome to ${late.motd}";
  users.users.root.openssh.authorizedKeys.keys = [ late.key ];
  programs.ssh.knownHosts.db.publicKey = late.knownHost;
  nix.settings.substituters = [ "https://${late.cache}" ];
  environment.variables.BUCKET = late.bucket;
  environment.etc."app.json".text = builtins.toJSON { queue = late.queue; };
  fileSystems."/" = { device = "/dev/vda1"; fsType = "ext4"; };
  fileSystems."/data" = { device = "/dev/disk/by-id/${late.volume}"; fsType = "ext4"; };
  fileSystems."/srv".device = late.device;
  fileSystems."/shared" = { device = "${late.share}:/"; fsType = "nfs"; };
  services.openssh = { enable = true; ports = [ (lib.toInt late.port) ]; };
  services.postgresql = { enable = true; settings.listen_addresses = lib.mkForce late.listen; };
  services.nginx = {
    enable = true;
    virtualHosts.${late.site}.locations."/".proxyPass = "http://${late.backend}:8080";
  };
  systemd.services.app = {
    wantedBy = [ "multi-user.target" ];
    environment.DATABASE = late.database;
    script = "${pkgs.hello}/bin/hello -g ${lib.escapeShellArg late.greeting}";
  };
  boot.loader.grub.device = "/dev/vda";
  system.stateVersion = "24.05";
}
