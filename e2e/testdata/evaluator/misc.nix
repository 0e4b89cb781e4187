# The unit tests of nixpkgs' library.
{ libDir, n }: import (libDir + "/tests/misc.nix")
