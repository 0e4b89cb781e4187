# The parts of a system that a preview forces one by one. Each is one that building the top level needs.
config:
let
  inherit (builtins) attrNames intersectAttrs listToAttrs mapAttrs;
  services = config.systemd.services or { };
  ownership = { mode = null; uid = null; gid = null; user = null; group = null; };
in
{
  assertions = config.assertions or [ ];
  units =
    if config ? systemd.units then mapAttrs (_: unit: unit.unit or unit.text or unit) config.systemd.units
    else listToAttrs (map (name: { name = "${name}.service"; value = services.${name}; }) (attrNames services));
  files = mapAttrs
    (_: file: if file.enable or true then [ file.source or file.text or file (intersectAttrs ownership file) ] else null)
    (config.environment.etc or { });
  targets = mapAttrs (name: file: file.target or name) (config.environment.etc or { });
  others = {
    packages = config.system.path or null;
    initrd = if config.boot.initrd.enable or true && !config.boot.isContainer or false then config.system.build.initialRamdisk or null else null;
  };
}
