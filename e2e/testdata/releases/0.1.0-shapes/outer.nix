{ module, var, lib, tf, ... }:
{
  variable.names.type = "string";
  variable.text = {
    type = "string";
    validation = { condition = lib.stringLength var.text < 9; error_message = "It is too long."; };
  };
  module.inner = tf.forEach (tf.expr "split(\",\", var.names)") (name: _: { source = ./inner.nix; text = "${name}.${var.text}"; });
  output.texts.value = lib.mapAttrs (_: inner: inner.text) module.inner;
}
