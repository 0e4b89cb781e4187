package tffiles

import "github.com/hashicorp/hcl/v2"

// BlocksIn gives the blocks in a body that have one of these headers, such as "resource type name".
func BlocksIn(body hcl.Body, headers ...string) hcl.Blocks { return blocksIn(body, headers...) }
