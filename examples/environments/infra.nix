# A gateway whose listeners and rules differ by environment, and refer to other resources.
# The gateway is a file here, so the example needs no account:
#
#   firn apply -env=dev
#   firn apply -env=prod
#   firn env diff dev prod
{ resource, local, var, env, lib, ... }:
{
  variable.domain.type = "string";
  variable.capacity = {
    type = "number";
    default = 1;
    validation = [{
      condition = env.name != "prod" || var.capacity >= 2;
      error_message = "production needs at least two instances";
    }];
  };

  # What the listeners and rules in envs/*.tflocals choose from.
  resource.random_id = lib.genAttrs [ "policy_lenient" "policy_strict" ] (name: {
    prefix = "${lib.removePrefix "policy_" name}-";
    byte_length = 4;
  });
  resource.random_pet = lib.genAttrs [ "pool_web" "pool_api" ] (_: { length = 2; });

  # An environment replaces these.
  locals.listeners = { };
  locals.rules = [ ];

  resource.local_file.gateway = {
    filename = "out/${env.name}.json";
    file_permission = "0644";
    content = builtins.toJSON {
      inherit (var) capacity;
      inherit (local) listeners;
      rules = lib.imap1 (i: rule: rule // { priority = 10 * i; }) local.rules;
    };
  };

  output.urls.value = lib.mapAttrs (_: listener: "https://${listener.host}") local.listeners;
  output.file.value = resource.local_file.gateway.filename;
}
