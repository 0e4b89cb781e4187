# What every host has, beside its own configuration.nix. `addresses` comes from infra.nix.
{ addresses, lib, ... }:
{
  # firn deploys over SSH.
  services.openssh.enable = true;

  # Each host knows the others as NAME.internal.
  networking.hosts = lib.mkMerge (lib.mapAttrsToList (name: address: { ${address} = [ "${name}.internal" ]; }) addresses);
}
