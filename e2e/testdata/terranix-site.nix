# A terranix module with the idioms that a translation could get wrong.
{ config, lib, ... }:
{
  options.site.labels = lib.mkOption { type = with lib.types; attrsOf str; };
  config = {
    site.labels = { pet = lib.tfRef "random_pet.name.id"; fixed = "text"; };
    terraform.required_providers.random.source = "hashicorp/random";
    backend.local.path = "site.tfstate";
    provider.random = [ { } { alias = "other"; } ];

    variable.port = {
      type = "number";
      default = 8080;
      validation = { condition = "\${var.port > 0}"; error_message = "\${var.port} is no port."; };
    };
    variable.raw.default = "\${not.a.template}";
    locals = { names = [ "a" "b" ]; host = "\${random_pet.name.id}.example.com"; unset = null; };

    resource.random_pet.name = { "//" = "a comment"; length = 2; prefix = null; provider = "random.other"; };
    resource.tls_private_key.key.algorithm = "ED25519";
    resource.tls_cert_request.site = {
      private_key_pem = config.resource.tls_private_key.key "private_key_pem";
      dynamic.subject = { for_each = "\${[local.host]}"; content.common_name = "\${subject.value}"; };
    };
    resource.terraform_data = {
      json.input = builtins.toJSON { port = lib.tfRef "var.port"; host = "\${local.host}"; };
      number.input = "${lib.tfRef "var.port"}";
      escapes.input = "$\${HOME} %%{x} \\ \"q\"\n\${var.raw}\t$";
      directive.input = "%{ for n in local.names ~} \${upper(\"\${n}!\")}\n%{ endfor }";
      keys.input = { ${lib.tfRef "local.host"} = 1; nested = { gone = null; kept = [ null ]; }; };
      each = { for_each = "\${toset(local.names)}"; input = lib.tfRef "each.key"; depends_on = [ "random_pet.name" ]; };
      counted = { count = lib.tfRef "length(local.names)"; input = "n\${count.index}"; lifecycle.ignore_changes = [ "input" ]; };
      script.input = lib.replaceStrings [ "\n" ] [ "\n  " ] "a\n${lib.tfRef "local.host"}\n\${var.port}";
      self.provisioner = [ { local-exec.command = "test -n \${self.id}"; } ];
    } // lib.mapAttrs' (name: input: lib.nameValuePair "label_${name}" { inherit input; }) config.site.labels;

    output.host = { value = lib.tf.ref "local.host"; description = "is \${literal}"; };
  };
}
