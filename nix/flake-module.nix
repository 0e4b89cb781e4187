# The flake's module for flake-parts. Each of perSystem's firn.projects is one call of lib.mkProject.
mkProject:
{ self, lib, flake-parts-lib, ... }:
let
  inherit (lib) mkDefault mkOption types;

  project = { pkgs, terranixConfigurations }: { config, ... }:
    let
      # A configuration of terranix's own module has said most of this already.
      adopted = if config.terranix == null then null else terranixConfigurations.${lib.removePrefix ".#" config.terranix} or null;
    in
    {
      options = {
        dir = mkOption {
          type = types.str;
          default = ".";
          description = "The project's folder, relative to the flake's.";
        };
        providers = mkOption {
          type = types.nullOr (types.functionTo (types.listOf types.package));
          default = null;
          example = lib.literalExpression "p: [ p.hashicorp_random ]";
          description = "Picks the providers from nixpkgs. With null, the engine downloads them.";
        };
        engine = mkOption {
          type = types.package;
          default = pkgs.opentofu;
          defaultText = lib.literalExpression "pkgs.opentofu";
          description = "OpenTofu or Terraform.";
        };
        packages = mkOption {
          type = types.listOf types.package;
          default = [ ];
          description = "Further programs for the shell, the apps and the check.";
        };
        fetchSecrets = mkOption {
          type = types.lines;
          default = "";
          description = "Bash that each app runs before firn, to export secrets. The shell and the check do not run it.";
        };
        terranix = mkOption {
          type = types.nullOr types.str;
          default = null;
          example = ".#network";
          description = "The value of -terranix.";
        };
        inputs = mkOption {
          type = types.lazyAttrsOf types.raw;
          default = self.inputs;
          defaultText = lib.literalExpression "self.inputs";
          description = "The flake inputs that the check can read.";
        };
      };

      config = lib.mapAttrs (_: lib.mkIf (adopted != null)) {
        dir = mkDefault adopted.workdir;
        engine = mkDefault adopted.terraformWrapper.package;
        packages = mkDefault adopted.terraformWrapper.extraRuntimeInputs;
        fetchSecrets = mkDefault adopted.terraformWrapper.prefixText;
      };
    };
in
{
  _file = toString ./flake-module.nix;

  options.perSystem = flake-parts-lib.mkPerSystemOption ({ config, pkgs, ... }:
    let
      # The project "default" gives plain names, and every other one puts its own in front.
      collect = outputs: lib.concatMapAttrs
        (name: settings: lib.mapAttrs'
          (output: lib.nameValuePair (if name == "default" then output else "${name}-${output}"))
          (outputs name (mkProject (settings // { inherit pkgs self; }))))
        config.firn.projects;
    in
    {
      options.firn.projects = mkOption {
        type = types.attrsOf (types.submodule (project {
          inherit pkgs;
          terranixConfigurations = config.terranix.terranixConfigurations or { };
        }));
        default = { };
        description = "The flake's firn projects, each with a shell, apps and a check.";
      };

      config = {
        apps = collect (_: built: built.apps);
        checks = collect (_: built: { firn = built.check; });
        devShells = collect (name: built: { firn = built.devShell; }
          // lib.optionalAttrs (name == "default") { default = mkDefault built.devShell; });
      };
    });
}
