{ cloud, ... }:
{
  services.nginx.enable = true;
  services.nginx.virtualHosts.${cloud.domain}.locations."/".return = "200 'The database is at ${cloud.addresses.db}.'";
  networking.firewall.allowedTCPPorts = [ 80 ];
}
