{
  prod-guards-its-api = {
    env = "prod";
    mock.resource.azurerm_web_application_firewall_policy = { lenient.id = "lenient"; strict.id = "strict"; };
    expr = { resource, lib, ... }:
      let gateway = resource.azurerm_application_gateway.main; in
      {
        inherit (gateway) name zones;
        policies = lib.listToAttrs (map (listener: lib.nameValuePair listener.host_name listener.firewall_policy_id) gateway.http_listener);
        pools = lib.listToAttrs (map (rule: lib.nameValuePair rule.http_listener_name rule.backend_address_pool_name) gateway.request_routing_rule);
      };
    expected = {
      name = "gateway-prod";
      zones = [ "1" "2" "3" ];
      policies = { "www.example.com" = "lenient"; "api.example.com" = "strict"; };
      pools = { www = "web"; api = "api"; };
    };
  };
}
