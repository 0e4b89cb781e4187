# The IP address of each host. To add one that runs NixOS and lets root log in:
#
#   1. Copy its configuration:  scp -r root@203.0.113.10:/etc/nixos hosts/web
#   2. Name it below, and run:  git add hosts && nix run .#apply
{
  # web = "203.0.113.10";
}
