{ resource, lib, tf, ... }:
{
  variable.text.type = "string";
  resource.terraform_data.kept.input = lib.toUpper (tf.expr "\"<${"$"}{var.text}>\"");
  output.text.value = resource.terraform_data.kept.output;
}
