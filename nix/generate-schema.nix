# The flake's lib.generateSchema. Like tf-ncl's, it takes a function that picks providers from nixpkgs,
# and gives one Nickel file with the contracts of all their types, for exporting by hand.
{ pkgs, firn }:
pick:
let
  providers = pick pkgs.terraform-providers;
  required = builtins.toJSON (builtins.mapAttrs (_: provider: {
    inherit (provider) version;
    source = provider.provider-source-address;
  }) providers);
  mirror = provider: ''filesystem_mirror { path = "${provider}/libexec/terraform-providers" }'';

  contracts = pkgs.runCommand "nickel-contracts" {
    inherit required;
    installation = ''
      provider_installation {
        ${builtins.concatStringsSep "\n" (map mirror (builtins.attrValues providers))}
      }
    '';
  } ''
    export HOME=$PWD TF_CLI_CONFIG_FILE=$PWD/mirror.tfrc
    printf '%s' "$installation" >mirror.tfrc
    printf '{ "terraform": { "required_providers": %s } }' "$required" >providers.tf.json
    ${firn}/bin/firn schema -nickel "$out"
    printf '%s' "$required" >"$out/providers.json"
  '';
in
pkgs.writeText "schema.ncl" ''
  let Tf = import "${contracts}/all.ncl" in
  let providers =
    (import "${contracts}/providers.json")
    |> std.record.map (fun _name given => { source | default = given.source, version | default = given.version })
  in
  {
    Schema = Tf.Schema,
    Config = Tf.Config & { config.terraform.required_providers = providers },
    required_providers = providers,
    literal = Tf.literal,
  }
''
