# The same idea on a real gateway. `firn check -env=prod` needs the azurerm provider, and no account.
{ resource, local, var, env, lib, ... }:
let
  group = resource.azurerm_resource_group.main;
  placed = name: { name = "${name}-${env.name}"; resource_group_name = group.name; inherit (group) location; };
in
{
  variable.domain.type = "string";

  provider.azurerm.features = { };

  resource.azurerm_resource_group.main = { name = "gateway-${env.name}"; location = "westeurope"; };
  resource.azurerm_virtual_network.main = placed "network" // { address_space = [ "10.0.0.0/16" ]; };
  resource.azurerm_public_ip.gateway = placed "gateway" // { allocation_method = "Static"; sku = "Standard"; };
  resource.azurerm_subnet.gateway = {
    name = "gateway";
    resource_group_name = group.name;
    virtual_network_name = resource.azurerm_virtual_network.main.name;
    address_prefixes = [ "10.0.1.0/24" ];
  };

  resource.azurerm_web_application_firewall_policy =
    lib.mapAttrs (name: mode: placed name // {
      policy_settings = { inherit mode; };
      managed_rules.managed_rule_set = { type = "OWASP"; version = "3.2"; };
    }) { lenient = "Detection"; strict = "Prevention"; };

  # An environment replaces this.
  locals.listeners = { };

  resource.azurerm_application_gateway.main = placed "gateway" // {
    sku = { name = "WAF_v2"; tier = "WAF_v2"; capacity = 1; };
    firewall_policy_id = resource.azurerm_web_application_firewall_policy.lenient.id;
    gateway_ip_configuration = { name = "main"; subnet_id = resource.azurerm_subnet.gateway.id; };
    frontend_ip_configuration = { name = "public"; public_ip_address_id = resource.azurerm_public_ip.gateway.id; };
    frontend_port = { name = "http"; port = 80; };
    backend_address_pool = [ { name = "web"; } { name = "api"; } ];
    backend_http_settings = { name = "http"; port = 80; protocol = "Http"; cookie_based_affinity = "Disabled"; };

    http_listener = lib.mapAttrsToList (name: listener: {
      inherit name;
      host_name = "${name}.${var.domain}";
      firewall_policy_id = listener.policy;
      frontend_ip_configuration_name = "public";
      frontend_port_name = "http";
      protocol = "Http";
    }) local.listeners;

    request_routing_rule = lib.mapAttrsToList (name: listener: {
      inherit name;
      inherit (listener) priority;
      rule_type = "Basic";
      http_listener_name = name;
      backend_address_pool_name = listener.pool;
      backend_http_settings_name = "http";
    }) local.listeners;
  };
}
