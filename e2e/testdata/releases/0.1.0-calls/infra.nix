{ resource, var, lib, tf, ... }:
let
  directory = resource.terraform_data.directory.output;
  comma = tf.call "trimspace" [ " , " ];
  empty = tf.call "lower" [ "" ];
in
{
  variable.names.default = "ann,bob";
  resource.terraform_data.directory.input = var.names;
  # The calls are leaves of this callback, before and after the reference.
  resource.terraform_data.banner.input = lib.toUpper (empty + directory + tf.call "trim" [ "x" "x" ]);
  resource.terraform_data.typed.triggers_replace = { list = tf.call "split" [ "," "a,b" ]; set = tf.call "toset" [ [ "a" ] ]; };
  resource.terraform_data.keyed = tf.forEach (tf.call "split" [ "," "a,b" ]) (name: _: { input = tf.call "upper" [ name ]; });
  resource.terraform_data.user = tf.forEach (lib.splitString comma directory) (name: _: { input = name; });
  output.users.value = lib.splitString comma resource.terraform_data.banner.output;
}
