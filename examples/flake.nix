# The examples take their inputs from the nearest flake. This one keeps them from needing the
# nixpkgs that packages firn, and so from needing Nix or a download.
{ outputs = _: { }; }
