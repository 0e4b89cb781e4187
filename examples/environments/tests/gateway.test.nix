let
  gateway = { resource, output, ... }: {
    inherit (output) urls file;
    inherit (resource.local_file.gateway) file_permission;
    content = builtins.fromJSON resource.local_file.gateway.content;
  };
in
{
  dev-has-one-listener = {
    env = "dev";
    mock.resource = { random_id.policy_lenient.hex = "lenient-1"; random_pet.pool_web.id = "web"; };
    expr = gateway;
    expected = {
      urls.all = "https://dev.example.com";
      file = "out/dev.json";
      file_permission = "0644";
      content = {
        capacity = 1;
        listeners.all = { host = "dev.example.com"; policy = "lenient-1"; };
        rules = [ { listener = "all"; pool = "web"; priority = 10; } ];
      };
    };
  };

  prod-guards-its-api = {
    env = "prod";
    mock.resource.random_id = { policy_lenient.hex = "lenient-1"; policy_strict.hex = "strict-1"; };
    mock.resource.random_pet = { pool_web.id = "web"; pool_api.id = "api"; };
    expr = gateway;
    expected = {
      urls = { www = "https://www.example.com"; api = "https://api.example.com"; };
      file = "out/prod.json";
      file_permission = "0600";
      content = {
        capacity = 4;
        listeners.www = { host = "www.example.com"; policy = "lenient-1"; };
        listeners.api = { host = "api.example.com"; policy = "strict-1"; };
        rules = [ { listener = "www"; pool = "web"; priority = 10; } { listener = "api"; pool = "api"; priority = 20; } ];
      };
    };
  };

  prod-needs-two-instances = {
    env = "prod";
    var.capacity = 1;
    expectedError = "at least two instances";
  };
}
