{ resource, module, var, lib, tf, ... }:
{
  variable.names.default = "ann,bob";
  resource.terraform_data.directory.input = var.names;
  resource.terraform_data.banner.input = lib.toUpper resource.terraform_data.directory.output;
  module.user = tf.forEach (lib.splitString "," resource.terraform_data.directory.output) (name: _: {
    source = ./user.nix;
    inherit name;
  });
  output.users.value = lib.mapAttrsToList (_: user: user.login) module.user;
}
