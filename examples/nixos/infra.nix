# Two servers that each need the other's address, and a DNS record for one of them.
{ resource, data, var, lib, tf, nix, ... }:
let
  hosts = [ "web" "db" ];
  servers = resource.aws_instance.server;

  # Each system is built as soon as both servers exist, within the same apply.
  systems = lib.genAttrs hosts (name: nix.nixos {
    flake = ./.;
    inherit name;
    specialArgs.cloud = {
      inherit (var) domain;
      addresses = lib.genAttrs hosts (host: servers.${host}.private_ip);
      deployKey = lib.trim resource.tls_private_key.deploy.public_key_openssh;
    };
  });
in
{
  variable.zone_id = { type = "string"; description = "The Route 53 zone that gets the record."; };
  variable.domain = { type = "string"; description = "The web server's name, in that zone."; };
  variable.image = { type = "string"; description = "Any x86-64 Linux AMI with cpio. NixOS replaces it."; };
  variable.image_user = { type = "string"; default = "ubuntu"; description = "Who may log in to that image."; };

  resource.tls_private_key.deploy.algorithm = "ED25519";
  resource.aws_key_pair.deploy.public_key = resource.tls_private_key.deploy.public_key_openssh;
  resource.random_password.db = { length = 32; special = false; };

  data.aws_vpc.default.default = true;
  resource.aws_security_group.servers = {
    vpc_id = data.aws_vpc.default.id;
    ingress = map (port: { from_port = port; to_port = port; protocol = "tcp"; cidr_blocks = [ "0.0.0.0/0" ]; }) [ 22 80 ]
      ++ [ { from_port = 5432; to_port = 5432; protocol = "tcp"; self = true; } ];
    egress = [ { from_port = 0; to_port = 0; protocol = "-1"; cidr_blocks = [ "0.0.0.0/0" ]; } ];
  };

  resource.aws_instance.server = tf.forEach hosts (name: _: {
    ami = var.image;
    instance_type = "t3.small";
    key_name = resource.aws_key_pair.deploy.key_name;
    vpc_security_group_ids = [ resource.aws_security_group.servers.id ];
    root_block_device.volume_size = 20;
    tags.Name = name;
  });

  resource.firn_nixos.server = tf.forEach hosts (name: _: {
    host = servers.${name}.public_ip;
    private_key = resource.tls_private_key.deploy.private_key_openssh;
    system = systems.${name}.toplevel;
    install = { disko = systems.${name}.diskoScript; instance_id = servers.${name}.id; user = var.image_user; };
    # A secret cannot be one of the specialArgs: those end up in the Nix store.
    secrets.db-password.content = resource.random_password.db.result;
  });

  resource.aws_route53_record.web = {
    inherit (var) zone_id;
    name = var.domain;
    type = "A";
    ttl = 300;
    records = [ servers.web.public_ip ];
  };

  output.url.value = "http://${resource.aws_route53_record.web.fqdn}";
}
