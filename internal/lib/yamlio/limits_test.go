package yamlio

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func billionLaughs() string {
	text := "a0: &a0 lol\n"
	for i := 1; i < 30; i++ {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	return text
}

func TestLimitsAreExact(t *testing.T) {
	limits := Limits{Depth: 3, AliasNodes: 6}
	for text, want := range map[string]error{
		nested(3):                         nil,
		nested(4):                         ErrDepth,
		"a:\n- b: c":                      nil,
		"a:\n- b:\n  - c":                 ErrDepth,
		"a: !!seq [[]]":                   nil,
		"a: !!seq [[[]]]":                 ErrDepth,
		"a: &a [[]]\nb: *a":               nil,
		"a: &a [[]]\nb: [*a]":             ErrDepth,
		"a: &a [1, 2]\nb: [*a, *a]":       nil,
		"a: &a [1, &b 2]\nb: [*a,*a,*b]":  ErrAliases,
		"a: &a {b: *a}":                   ErrAliases,
		"a: '&*'\nb: !!seq [1,2,3,4,5,6]": nil,
	} {
		_, parseErr := limits.Parse(text)
		_, valuesErr := limits.ParseValues(text)
		for _, err := range []error{parseErr, valuesErr, limits.Check(yaml.MustParse(text).Document())} {
			if !errors.Is(err, want) {
				t.Errorf("%q: got %v, want %v", text, err, want)
			}
		}
	}
}

func TestBombsAreRefusedUnexpanded(t *testing.T) {
	hugeString := "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 900) + "]\n"
	onlyYAML11 := hugeString + "--- @"
	if yaml.Unmarshal([]byte(onlyYAML11), new(yaml.Node)) == nil {
		t.Error("kyaml was meant to refuse this one")
	}
	for name, test := range map[string]struct {
		text string
		want error
	}{
		"laughs":          {billionLaughs(), ErrAliases},
		"huge string":     {hugeString, ErrAliases},
		"only YAML 1.1":   {onlyYAML11, ErrAliases},
		"brackets":        {nested(1 << 20), ErrDepth},
		"dashes":          {strings.Repeat("- ", 1<<20), ErrDepth},
		"tagged brackets": {"!!seq " + nested(1<<20), ErrDepth},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Parse(test.text)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, test.want) || allocated > 50<<20 {
			t.Errorf("%s: got %v after allocating %d bytes", name, err, allocated)
		}
	}
}

func TestCheckFollowsAliasesOutOfTheNode(t *testing.T) {
	fields := yaml.MustParse(billionLaughs()).YNode().Content
	if err := (Limits{}).Check(fields[len(fields)-1]); !errors.Is(err, ErrAliases) {
		t.Error(err)
	}
}

func TestMayExceedClearsOnlyWhatIsWithinTheLimits(t *testing.T) {
	limits := Limits{Depth: 40}
	var indented string
	for i := range 21 {
		indented += fmt.Sprintf("%[1]sk:\n%[1]s-\n", strings.Repeat(" ", i))
	}
	deep := []string{indented, strings.Repeat("- ", 41), strings.Repeat("? ", 41), strings.Repeat("[a: ", 21) + strings.Repeat("]", 21)}
	for _, level := range []string{"[", `["]", `, "[']', ", "[ # ]\n", "[!<]> a, "} {
		deep = append(deep, "a: b\n---\n"+strings.Repeat(level, 41)+strings.Repeat("]", 41))
	}
	for _, text := range deep {
		if !limits.MayExceed([]byte(text)) {
			t.Errorf("cleared %q", text)
		}
	}
	if ordinary := strings.Repeat("---\nargs: ['*']\n"+strings.Repeat("a: {b: [c], d: {}}\n", 50), 50); limits.MayExceed([]byte(ordinary)) {
		t.Error("ordinary text would be parsed twice")
	}
}
