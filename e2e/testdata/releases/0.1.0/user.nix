{ resource, var, lib, ... }:
{
  variable.name.type = "string";
  resource.terraform_data.account.input = var.name;
  output.login.value = lib.toUpper resource.terraform_data.account.output;
}
