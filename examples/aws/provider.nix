# With no variable set, this example makes real objects, which cost money. To try it on a mock:
#
#   moto_server -p 5000 &
#   firn apply -var=endpoint=http://127.0.0.1:5000
{ var, lib, ... }:
{
  variable.region = { type = "string"; default = "us-east-1"; };
  variable.endpoint = { type = "string"; default = null; description = "The address of a mock of the AWS API"; };

  provider.aws = { inherit (var) region; } // lib.optionalAttrs (var.endpoint != null) {
    endpoints = lib.genAttrs [ "ec2" "iam" "route53" "s3" "s3control" "sts" ] (_: var.endpoint);
    access_key = "mock";
    secret_key = "mock";
    s3_use_path_style = true;
    skip_credentials_validation = true;
    skip_metadata_api_check = "true";
    skip_requesting_account_id = true;
  };
}
