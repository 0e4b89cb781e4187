package engine

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAbilitiesBeginWithTheirRelease(t *testing.T) {
	for _, c := range []struct {
		release Release
		ability Ability
		want    bool
	}{
		{Release{true, "1.10.7"}, ApplyWithVariables, false},
		{Release{true, "1.11.0-rc1"}, ApplyWithVariables, true},
		{Release{false, "1.10.0"}, ApplyWithVariables, true},
		{Release{false, "9.0.0"}, Exclude, false},
		{Release{true, "2.0.0-dev"}, Exclude, true},
		{Release{true, "unknown"}, RunWithFirn, false},
	} {
		if got := c.release.Can(c.ability); got != c.want {
			t.Errorf("%v can %d: %v", c.release, c.ability, got)
		}
	}
}

func TestAbilitiesAgreeWithTheEnginesHelp(t *testing.T) {
	eachSetUp(t, func(t *testing.T, program string) {
		release := newSession(t, program, "").Engine
		for ability, usage := range map[Ability][2]string{Exclude: {"plan", "-exclude="}, ShowSensitive: {"show", "-show-sensitive"}, InitJSON: {"init", "-json"}} {
			help, _ := exec.Command(program, usage[0], "-help").CombinedOutput()
			if offered := strings.Contains(string(help), "  "+usage[1]); offered != release.Can(ability) {
				t.Errorf("%v: the help offers it: %v", usage, offered)
			}
		}
	})
}
