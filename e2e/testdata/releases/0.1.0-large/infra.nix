# A block of 100 instances, and 100 resources with calls of their own that read it.
{ resource, var, lib, tf, ... }:
let
  d = resource.terraform_data;
  base = lib.elemAt d.base;
  names = lib.genList (i: "n${toString i}") 100;
in
{
  variable.seed.default = "old";
  resource.terraform_data = lib.listToAttrs (lib.imap0 (i: name: { inherit name; value.input = lib.toUpper "${(base i).output}-${name}"; }) names) // {
    base = tf.count 100 (i: { input = "${var.seed}${toString i}"; });
    batched = tf.count 10 (i: { input = lib.toUpper "${(base 7).output}-${toString i}"; });
  };
  output.values.value = lib.concatMapStringsSep " " (o: o.output) (map (name: d.${name}) names ++ d.batched);
}
