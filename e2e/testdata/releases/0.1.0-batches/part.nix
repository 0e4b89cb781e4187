{ resource, var, ... }:
{
  variable.text.type = "string";
  resource.terraform_data.kept.input = var.text;
  output.text.value = resource.terraform_data.kept.output;
}
