# Shapes and callbacks that go through tf.call and tf.expr. The shapes are known when the plan is made.
{ resource, module, var, lib, tf, ... }:
let
  d = resource.terraform_data;
  seed = d.seed.output;
  each = keys: tf.forEach keys (key: _: { input = lib.toUpper "${key}-${seed}"; });
in
{
  variable.seed.default = "old";
  module.outer = { source = ./outer.nix; names = d.names.output; text = seed; };
  resource.terraform_data = {
    seed.input = var.seed;
    names.input = "a,b";
    other.input = "other";
    by-call = each (tf.call "split" [ "," d.names.output ]);
    by-known-call = each (tf.call "split" [ "," "c,d" ]);
    by-term = each (tf.call "keys" [ { "e f" = 1.5; g = [ "${d.names.output}$" null ]; } ]);
    by-callback = each (tf.call "split" [ "," (lib.toUpper d.names.output) ]);
    by-code = each (tf.expr "split(\",\", terraform_data.names.output) # two");
    by-local = each (tf.expr "local.written");
    typed.input = [ (tf.call "split" [ "," "x,${var.seed}" ]) (tf.call "toset" [ [ "b" "a" ] ]) (tf.call "tomap" [ { a = 1; } ]) ];
    known.input = lib.toUpper "${tf.call "lower" [ "ONE" ]}-${seed}-${tf.call "lower" [ "TWO" ]}";
    ordered.input = lib.toUpper (lib.concatStringsSep "-" [ d.other.output (tf.expr "terraform_data.names.output") seed (tf.call "title" [ seed ]) ]);
    branch.input = lib.toUpper (if seed != "" then d.other.output else tf.call "element" [ [ ] (lib.stringLength seed) ]);
    inner.input = lib.toLower (tf.call "format" [ "%s/%s" (lib.toUpper seed) (lib.substring 0 1 d.other.output) ]);
    mapped.input = map (name: lib.toUpper (name + seed + d.other.output)) (tf.call "split" [ "," d.names.output ]);
    one-place.input = lib.toUpper (lib.concatMapStrings (n: tf.call "substr" [ seed n 1 ]) [ 2 0 1 ]);
    checked = {
      input = seed;
      lifecycle.precondition = { condition = lib.hasInfix "e" (seed + "e"); error_message = "no ${lib.toUpper seed}"; };
    };
  };
  output.shapes.value = lib.genAttrs [ "by-call" "by-known-call" "by-term" "by-callback" "by-code" "by-local" ] (name: lib.mapAttrs (_: o: o.output) d.${name});
  output.values.value = lib.genAttrs [ "typed" "known" "ordered" "branch" "inner" "mapped" "one-place" ] (name: d.${name}.output);
  output.modules.value = module.outer.texts;
}
