# No system is built and no host is contacted.
{
  each-system-goes-to-its-server = {
    var = { zone_id = "Z1"; domain = "www.example.com"; image = "ami-1"; };
    mock.resource.aws_instance.server = {
      web = { id = "i-web"; public_ip = "192.0.2.1"; };
      db = { id = "i-db"; public_ip = "192.0.2.2"; };
    };
    expr = { resource, lib, ... }: {
      hosts = lib.mapAttrs (_: server: { inherit (server) host; inherit (server.install) instance_id user; }) resource.firn_nixos.server;
      inherit (resource.aws_route53_record.web) records;
      public = lib.sort lib.lessThan (map (rule: rule.from_port) (lib.filter (rule: rule.cidr_blocks != null) resource.aws_security_group.servers.ingress));
    };
    expected = {
      hosts.web = { host = "192.0.2.1"; instance_id = "i-web"; user = "ubuntu"; };
      hosts.db = { host = "192.0.2.2"; instance_id = "i-db"; user = "ubuntu"; };
      records = [ "192.0.2.1" ];
      public = [ 22 80 ];
    };
  };
}
