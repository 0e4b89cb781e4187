{ cloud, config, ... }:
{
  services.postgresql = {
    enable = true;
    enableTCPIP = true;
    ensureDatabases = [ "web" ];
    ensureUsers = [ { name = "web"; ensureDBOwnership = true; } ];
    authentication = "host web web ${cloud.addresses.web}/32 scram-sha-256";
  };
  networking.firewall.allowedTCPPorts = [ 5432 ];

  systemd.services.db-password = {
    wantedBy = [ "multi-user.target" ];
    requires = [ "postgresql.target" ];
    after = [ "postgresql.target" ];
    serviceConfig = {
      Type = "oneshot";
      User = "postgres";
      LoadCredential = "password:/var/lib/firn/secrets/db-password";
    };
    script = ''
      echo "ALTER ROLE web PASSWORD '$(cat "$CREDENTIALS_DIRECTORY/password")'" | ${config.services.postgresql.package}/bin/psql
    '';
  };
}
