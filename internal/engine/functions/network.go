package functions

import (
	"errors"
	"fmt"
	"math/big"
	"net"
	"regexp"
	"strings"

	"github.com/apparentlymart/go-cidr/cidr"
	ctycidr "github.com/hashicorp/go-cty-funcs/cidr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/gocty"
)

// Unlike those of go-cty-funcs, the engine's functions take numbers beyond 64 bits, and read the
// leading zeros that Go's parser refuses as decimal.

var leadingZeros = regexp.MustCompile(`\b0+([[:xdigit:]])`)

func withoutZeros(address cty.Value) string {
	return leadingZeros.ReplaceAllString(address.AsString(), "$1")
}

func parseNetwork(prefix cty.Value) (*net.IPNet, error) {
	_, network, err := net.ParseCIDR(withoutZeros(prefix))
	if err != nil {
		return nil, fmt.Errorf("%q is not a network in CIDR notation", prefix.AsString())
	}
	return network, nil
}

// onNetwork defines a function whose first argument is a network.
func onNetwork(result cty.Type, impl func(*net.IPNet, []cty.Value) (cty.Value, error), params ...function.Parameter) function.Function {
	return define(result, func(args []cty.Value) (cty.Value, error) {
		network, err := parseNetwork(args[0])
		if err != nil {
			return cty.NilVal, err
		}
		return impl(network, args[1:])
	}, append([]function.Parameter{param("prefix", cty.String)}, params...)...)
}

var cidrHost = onNetwork(cty.String, func(network *net.IPNet, args []cty.Value) (cty.Value, error) {
	var number big.Int
	if err := gocty.FromCtyValue(args[0], &number); err != nil {
		return cty.NilVal, function.NewArgError(1, err)
	}
	host, err := cidr.HostBig(network, &number)
	return cty.StringVal(host.String()), err
}, param("hostnum", cty.Number))

var cidrSubnet = onNetwork(cty.String, func(network *net.IPNet, args []cty.Value) (cty.Value, error) {
	var bits int
	var number big.Int
	if err := gocty.FromCtyValue(args[0], &bits); err != nil {
		return cty.NilVal, function.NewArgError(1, err)
	}
	if err := gocty.FromCtyValue(args[1], &number); err != nil {
		return cty.NilVal, function.NewArgError(2, err)
	}
	subnet, err := cidr.SubnetBig(network, bits, &number)
	return cty.StringVal(subnet.String()), err
}, param("newbits", cty.Number), param("netnum", cty.Number))

var cidrNetmask = onNetwork(cty.String, func(network *net.IPNet, _ []cty.Value) (cty.Value, error) {
	if network.IP.To4() == nil {
		return cty.NilVal, errors.New("an IPv6 network has no netmask")
	}
	return cty.StringVal(net.IP(network.Mask).String()), nil
})

var cidrContains = onNetwork(cty.Bool, func(network *net.IPNet, args []cty.Value) (cty.Value, error) {
	first := net.ParseIP(withoutZeros(args[0]))
	last := first
	if strings.Contains(args[0].AsString(), "/") {
		inner, err := parseNetwork(args[0])
		if err != nil {
			return cty.NilVal, err
		}
		first, last = cidr.AddressRange(inner)
	}
	if first == nil {
		return cty.NilVal, fmt.Errorf("%q is not an IP address", args[0].AsString())
	}
	if (first.To4() == nil) != (network.IP.To4() == nil) {
		return cty.NilVal, errors.New("one argument is IPv4 and the other IPv6")
	}
	return cty.BoolVal(network.Contains(first) && network.Contains(last)), nil
}, param("contained", cty.String))

var cidrSubnets = function.New(&function.Spec{
	Params:   ctycidr.SubnetsFunc.Params(),
	VarParam: ctycidr.SubnetsFunc.VarParam(),
	Type:     function.StaticReturnType(cty.List(cty.String)),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		return ctycidr.Subnets(cty.StringVal(withoutZeros(args[0])), args[1:]...)
	},
})
