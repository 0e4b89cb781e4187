package cli

import (
	"strings"
	"testing"

	"firn/internal/engine"
)

func TestAnAddressChoosesOneHost(t *testing.T) {
	var hosts []storedHost
	for _, addresses := range [][2]string{
		{`firn_nixos.web["a"]`, `firn_nixos.web["a"]`},
		{`firn_nixos.web["ab"]`, `firn_nixos.web["ab"]`},
		{`firn_nixos.web-2`, `firn_nixos.web-2`},
		{`firn_nixos.site--eu--db`, `module.site["eu"].firn_nixos.db`},
		{`firn_nixos.site--eu--old--db`, `module.site["eu--old"].firn_nixos.db`},
	} {
		hosts = append(hosts, storedHost{engine.Object{Type: "firn_nixos", Address: addresses[0]}, addresses[1]})
	}
	for address, want := range map[string]int{
		`web["a"]`: 0, `web[ab]`: 1, `firn_nixos.web-2`: 2,
		`site--eu--db`: 3, `module.site["eu"].firn_nixos.db`: 3, `module.site["eu"].db`: 3, `module.site[eu]`: 3,
	} {
		if got, err := chooseHost(hosts, address); err != nil || got.Address != hosts[want].Address {
			t.Errorf("%s is %s, want %s: %v", address, got.Address, hosts[want].Address, err)
		}
	}
	for address, want := range map[string]string{"web": "has 2 hosts", "module.site": "has 2 hosts", "we": "has no host", "db": "has no host", "": "needs the address"} {
		if _, err := chooseHost(hosts, address); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", address, err, want)
		}
	}
}
