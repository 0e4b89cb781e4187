# A plan that destroys, with a provider whose configuration is late, a late shape and a destroy provisioner.
{ resource, lib, tf, ... }:
let d = resource.terraform_data; in
{
  provider.tls.proxy = { url = lib.toLower "HTTP://127.0.0.1:${d.server.output.port}"; username = d.user.output; };
  resource.tls_private_key.key.algorithm = "ED25519";
  resource.terraform_data = {
    server.input = { port = "1"; names = "a,b"; };
    user.input = "user";
    each = tf.forEach (lib.splitString "," d.server.output.names) (name: _: {
      input = lib.toUpper "${name}-${d.user.output}";
      provisioner.local-exec = { when = "destroy"; command = tf.expr "\"touch gone-\${self.output}\""; };
    });
  };
}
