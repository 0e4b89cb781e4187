{
  the-server-and-its-bucket = {
    mock.resource = {
      aws_subnet.a.id = "subnet-a";
      aws_instance.web.private_ip = "10.0.1.7";
      aws_s3_bucket.assets.arn = "arn:aws:s3:::assets-1";
    };
    expr = { resource, output, lib, ... }: {
      inherit (output) address;
      inherit (resource.aws_instance.web) subnet_id;
      zones = lib.mapAttrs (_: subnet: subnet.availability_zone) resource.aws_subnet;
      readable = (lib.head (builtins.fromJSON resource.aws_iam_policy.read_assets.policy).Statement).Resource;
    };
    expected = {
      address = "10.0.1.7";
      subnet_id = "subnet-a";
      zones = { a = "eu-west-1a"; b = "eu-west-1b"; };
      readable = [ "arn:aws:s3:::assets-1" "arn:aws:s3:::assets-1/*" ];
    };
  };
}
