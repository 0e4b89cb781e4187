# Batches within a block and across blocks, also in tables, nested blocks and Nix modules.
{ resource, local, module, var, lib, tf, ... }:
let
  d = resource.terraform_data;
  up = text: lib.toUpper "${d.seed.output}-${text}";
  both = text: lib.toUpper "${d.seed.output}-${d.other.output}-${text}";
  ten = lib.genList (i: "k${toString i}") 10;
  key = resource.tls_private_key.key.private_key_pem;
in
{
  variable.seed.default = "old";
  locals.shout = up "local";
  module.part = tf.forEach [ "b" "a" ] (name: _: { source = ./part.nix; text = up name; });
  resource = lib.mkMerge [
    {
      terraform_data = lib.genAttrs ten (name: { input = { z = up "z${name}"; a = [ (both name) ]; }; }) // {
        seed.input = var.seed;
        other.input = "other";
        counted = tf.count 11 (i: { input = { plain = i; called = [ (up (toString i)) (both (toString i)) ]; }; });
        keyed = tf.forEach (ten ++ [ "a \"b\"" "é" ]) (name: _: { input = up name; });
        few = tf.count 3 (i: { input = up "few${toString i}"; });
        uneven = tf.count 3 (i: {
          input = lib.genList (j: up "${toString i}.${toString j}") (i + 1);
          triggers_replace = if i == 1 then "plain" else up "t${toString i}";
        });
        hidden.input = tf.nonsensitive (up "hidden");
      };
    }
    (lib.mkIf (var.seed != "old") {
      tls_private_key.key.algorithm = "ED25519";
      tls_cert_request = {
        single = { private_key_pem = key; dns_names = [ (up "dns") ]; subject = { organization = up "o"; common_name = up "cn"; }; };
        late = { private_key_pem = key; subject = if d.seed.output == "" then [ ] else [ { common_name = up "late"; } ]; };
        own = { private_key_pem = key; dynamic.subject = { for_each = [ (up "each") ]; content.common_name = up "content"; }; };
        shared = tf.count 10 (i: { private_key_pem = key; subject.common_name = up "shared${toString i}"; });
        uneven = tf.count 3 (i: { private_key_pem = key; subject = lib.optional (i > 0) { common_name = up "uneven${toString i}"; }; });
      };
    })
  ];
  output.data.value = lib.genAttrs (ten ++ [ "hidden" ]) (name: d.${name}.output) // {
    repeated = map (instances: map (o: o.output) instances) [ d.counted d.few d.uneven (lib.attrValues d.keyed) ];
    triggers = map (o: o.triggers_replace) d.uneven;
    parts = [ module.part.a.text module.part.b.text ];
    called = [ local.shout (up "output") ];
  };
  output.subjects.value = lib.optionalAttrs (var.seed != "old") {
    names = tf.expr "[for r in flatten([tls_cert_request.single, tls_cert_request.late, tls_cert_request.own, tls_cert_request.shared, tls_cert_request.uneven]) : join(\" \", concat(r.subject[*].common_name, compact(r.subject[*].organization), coalesce(r.dns_names, [])))]";
  };
}
