{
  the-network = {
    var.region = "eu-west-1";
    mock.resource.aws_vpc.main.id = "vpc-1";
    expr = { resource, lib, ... }: {
      subnets = lib.mapAttrs (_: subnet: { inherit (subnet) vpc_id availability_zone cidr_block; }) resource.aws_subnet.zone;
      open = lib.sort (a: b: a.from_port < b.from_port)
        (map (rule: { inherit (rule) from_port to_port cidr_blocks; }) resource.aws_security_group.web.ingress);
    };
    expected = {
      subnets.a = { vpc_id = "vpc-1"; availability_zone = "eu-west-1a"; cidr_block = "10.0.1.0/24"; };
      subnets.b = { vpc_id = "vpc-1"; availability_zone = "eu-west-1b"; cidr_block = "10.0.2.0/24"; };
      open = map (port: { from_port = port; to_port = port; cidr_blocks = [ "10.0.0.0/16" ]; }) [ 80 443 ];
    };
  };

  the-server-and-its-bucket = {
    mock.data.aws_ami.linux.id = "ami-1";
    mock.resource = {
      aws_vpc.main.id = "vpc-abc";
      aws_subnet.zone.a.id = "subnet-a";
      aws_security_group.web.id = "sg-1";
      aws_s3_bucket.assets = { bucket = "assets-1"; arn = "arn:aws:s3:::assets-1"; };
    };
    expr = { resource, ... }: {
      inherit (resource.aws_instance.web) ami subnet_id vpc_security_group_ids user_data;
      inherit (builtins.fromJSON resource.aws_iam_policy.read_assets.policy) Statement;
    };
    expected = {
      ami = "ami-1";
      subnet_id = "subnet-a";
      vpc_security_group_ids = [ "sg-1" ];
      user_data = ''
        #!/bin/sh
        echo "VPC-ABC assets-1" > "''${HOME}/site"
      '';
      Statement = [{
        Effect = "Allow";
        Action = [ "s3:GetObject" "s3:ListBucket" ];
        Resource = [ "arn:aws:s3:::assets-1" "arn:aws:s3:::assets-1/*" ];
      }];
    };
  };

  the-name-leads-to-the-server = {
    var.domain = "shop.example";
    mock.resource.aws_instance.web.private_ip = "10.0.1.7";
    steps = [
      {
        expr = { resource, ... }: { inherit (resource.aws_route53_record.www) name records ttl; };
        expected = { name = "www.shop.example"; records = [ "10.0.1.7" ]; ttl = 300; };
      }
      {
        var.ttl = 60;
        expr = { changes, ... }: changes;
        expected = { "aws_route53_record.www" = "update"; };
      }
    ];
  };
}
