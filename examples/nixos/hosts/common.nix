# `cloud` is specialArgs.cloud of infra.nix.
{ cloud, lib, ... }:
{
  networking.hosts = lib.mapAttrs' (name: address: lib.nameValuePair address [ "${name}.internal" ]) cloud.addresses;

  services.openssh.enable = true;
  users.users.root.openssh.authorizedKeys.keys = [ cloud.deployKey ];

  nixpkgs.hostPlatform = "x86_64-linux";
  boot.initrd.availableKernelModules = [ "nvme" ];
  boot.kernelParams = [ "console=ttyS0" ];
  boot.loader.grub = { efiSupport = true; efiInstallAsRemovable = true; };

  disko.devices.disk.main = {
    type = "disk";
    device = "/dev/nvme0n1";
    content.type = "gpt";
    content.partitions = {
      bios = { size = "1M"; type = "EF02"; };
      esp = { size = "512M"; type = "EF00"; content = { type = "filesystem"; format = "vfat"; mountpoint = "/boot"; }; };
      root = { size = "100%"; content = { type = "filesystem"; format = "ext4"; mountpoint = "/"; }; };
    };
  };

  system.stateVersion = "25.11";
}
