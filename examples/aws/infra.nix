# A small web site on AWS: a network, a server, a bucket that it may read, and a DNS name.
{ resource, data, var, lib, tf, ... }:
let
  vpc = resource.aws_vpc.main;
  bucket = resource.aws_s3_bucket.assets;
  server = resource.aws_instance.web;
in
{
  imports = [ ./provider.nix ];

  variable.domain = { type = "string"; default = "site.example"; };
  variable.ttl = { type = "number"; default = 300; };

  resource.aws_vpc.main.cidr_block = "10.0.0.0/16";

  resource.aws_subnet.zone = tf.forEach { a = 1; b = 2; } (letter: number: {
    vpc_id = vpc.id;
    availability_zone = "${var.region}${letter}";
    cidr_block = "10.0.${toString number}.0/24";
  });

  resource.aws_security_group.web = {
    name = "web";
    vpc_id = vpc.id;
    ingress = map (port: {
      from_port = port;
      to_port = port;
      protocol = "tcp";
      cidr_blocks = [ vpc.cidr_block ];
    }) [ 80 443 ];
  };

  resource.aws_s3_bucket.assets.bucket_prefix = "assets-";

  # The bucket's name, and so its ARN, is known only after apply.
  resource.aws_iam_policy.read_assets = {
    name = "read-assets";
    policy = builtins.toJSON {
      Version = "2012-10-17";
      Statement = [{
        Effect = "Allow";
        Action = [ "s3:GetObject" "s3:ListBucket" ];
        Resource = [ bucket.arn "${bucket.arn}/*" ];
      }];
    };
  };

  data.aws_ami.linux = {
    owners = [ "amazon" ];
    most_recent = true;
    filter = { name = "name"; values = [ "al2023-ami-2023*-x86_64" ]; };
  };

  resource.aws_instance.web = {
    ami = data.aws_ami.linux.id;
    instance_type = "t3.micro";
    subnet_id = resource.aws_subnet.zone.a.id;
    vpc_security_group_ids = [ resource.aws_security_group.web.id ];
    user_data = ''
      #!/bin/sh
      echo "${lib.toUpper vpc.id} ${bucket.bucket}" > "''${HOME}/site"
    '';
  };

  resource.aws_route53_zone.main.name = var.domain;

  resource.aws_route53_record.www = {
    inherit (resource.aws_route53_zone.main) zone_id;
    inherit (var) ttl;
    name = "www.${var.domain}";
    type = "A";
    records = [ server.private_ip ];
  };

  output.site.value = {
    vpc = vpc.id;
    bucket = bucket.bucket;
    policy = resource.aws_iam_policy.read_assets.arn;
    instance = server.id;
    address = server.private_ip;
    zone = resource.aws_route53_zone.main.zone_id;
  };
}
