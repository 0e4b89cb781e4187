# Secrets in variables, arguments, callbacks and outputs.
{ resource, var, lib, tf, ... }:
let d = resource.terraform_data; in
{
  variable = {
    seed.default = "old";
    token = { default = "not-a-real-token"; sensitive = true; };
  };
  resource.terraform_data = lib.genAttrs (lib.genList (i: "n${toString i}") 10) (name: { input = lib.toUpper "${var.token}-${var.seed}-${name}"; }) // {
    seed.input = var.seed;
    known.input = tf.sensitive "not-a-real-${var.seed}-password";
    leaf.input = tf.sensitive d.seed.output;
    computed.input = tf.sensitive (lib.toUpper d.seed.output);
    read.input = lib.toUpper "${d.seed.output}-${tf.sensitive "not-a-real-salt"}-${var.token}";
    each = tf.count 2 (i: { input = tf.sensitive "not-a-real-${var.seed}-${toString i}"; });
  };
  resource.local_sensitive_file = lib.optionalAttrs (var.seed != "old") {
    literal = { filename = "literal.txt"; content = "not-a-real-content"; };
    called = { filename = "called.txt"; content = lib.toUpper var.token; };
  };
  output.literal = { value = "not-a-real-${var.seed}-output"; sensitive = true; };
  output.length.value = tf.nonsensitive (lib.stringLength "${var.token}${d.seed.output}");
  output.secrets = {
    sensitive = true;
    value = map (o: o.input) ([ d.n0 d.n9 d.known d.leaf d.computed d.read ] ++ d.each)
      ++ map (file: file.content) (lib.attrValues resource.local_sensitive_file);
  };
}
