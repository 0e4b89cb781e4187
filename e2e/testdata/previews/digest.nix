# The store path of each unit and /etc entry, with the first literal of each value but the changed one.
{ changed }:
let
  inherit (builtins) attrNames elemAt filter listToAttrs mapAttrs;
  late = mapAttrs (name: both: elemAt both (if name == changed then 1 else 0)) (import ./values.nix);
  inherit (import ./system.nix { specialArgs = { inherit late; }; }) config;
  inherit (config.environment) etc;
in
mapAttrs (_: unit: "${unit.unit}") config.systemd.units
// listToAttrs (map (name: { name = "/etc/${etc.${name}.target or name}"; value = "${etc.${name}.source}"; })
  (filter (name: etc.${name}.enable or true) (attrNames etc)))
