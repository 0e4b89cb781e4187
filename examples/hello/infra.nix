# Needs no provider and no account: terraform_data is built into the engine.
{ resource, lib, tf, ... }:
let
  # The id is random, and known only after apply. Its first two parts decide which objects exist.
  parts = lib.take 2 (lib.splitString "-" resource.terraform_data.site.id);
in
{
  resource.terraform_data.site.input = "hello";

  resource.terraform_data.part = tf.forEach parts (part: _: {
    input = "${lib.toUpper part} is ${toString (lib.stringLength part)} characters long";
  });

  output.parts.value = lib.mapAttrsToList (_: part: part.output) resource.terraform_data.part;
}
