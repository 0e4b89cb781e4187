package mock

import (
	"context"
	"regexp"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"

	"firn/internal/engine/schema"
)

// Hosts is firn's own provider with mocks for its objects. Its functions and its checks stay real.
func (w World) Hosts(own tfprotov6.ProviderServer) tfprotov6.ProviderServer {
	return hosts{objects{w, schema.FirnSource}, rest{own}}
}

type hosts struct {
	objects
	rest
}

var (
	stableText = regexp.MustCompile(`mock[a-z]{8}`)
	// Nobody should have to write a valid key or store path into a mock.
	uncheckedArguments = []cty.Path{cty.GetAttrPath("system"), cty.GetAttrPath("private_key"), cty.GetAttrPath("host_key")}
)

// ValidateResourceConfig has the real provider check the arguments, with unknowns in place of made-up ones.
func (h hosts) ValidateResourceConfig(ctx context.Context, request *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	r, err := h.resource(request.TypeName, nil)
	if err != nil {
		return nil, err
	}
	config, err := r.decode(request.Config.MsgPack)
	if err != nil {
		return nil, err
	}
	config, _ = cty.Transform(config, func(path cty.Path, v cty.Value) (cty.Value, error) { // the function returns no error
		if v.Type() == cty.String && v.IsKnown() && !v.IsNull() && (stableText.MatchString(v.AsString()) || slices.ContainsFunc(uncheckedArguments, path.Equals)) {
			return cty.UnknownVal(cty.String), nil
		}
		return v, nil
	})
	if request.Config, err = encode(r.described, config); err != nil {
		return nil, err
	}
	return h.rest.ValidateResourceConfig(ctx, request)
}
