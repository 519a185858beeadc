package yamlio

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	kubeyaml "sigs.k8s.io/yaml"
)

func mustAppend(t failer, value any) string {
	t.Helper()
	data, err := Append(nil, value)
	if err != nil {
		t.Fatalf("%#v: %v", value, err)
	}
	return string(data)
}

// throughJSON is what value means: whole floats become integers, and invalid UTF-8 is replaced.
func throughJSON(t failer, value any) any {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatalf("%v", err)
	}
	if value, err = decodeJSON(data, keepIntegers); err != nil {
		t.Fatalf("%v", err)
	}
	return value
}

// differsOnPurpose reports whether value holds something that the library writes unsafely or in no fixed order.
func differsOnPurpose(value any) bool {
	switch value := value.(type) {
	case string:
		return value == "<<" || strings.ContainsAny(value, "\u0085\u2028\u2029\ufeff") ||
			strings.HasPrefix(strings.ReplaceAll(value, "_", ""), "0o-") || strings.HasPrefix(strings.ReplaceAll(value, "_", ""), "0o+")
	case []any:
		return slices.ContainsFunc(value, differsOnPurpose)
	case map[string]any:
		fields := new(fieldStack).push(value)
		for i, f := range fields {
			cyclic := slices.ContainsFunc(fields[:i], func(before field) bool { return compareKeys(before.key, f.key) > 0 })
			if cyclic || differsOnPurpose(f.key) || differsOnPurpose(f.value) {
				return true
			}
		}
	}
	return false
}

func writesAsLibrary(t failer, value any) {
	t.Helper()
	want, err := kubeyaml.Marshal(value)
	if got := mustAppend(t, value); err == nil && got != string(want) && !differsOnPurpose(value) {
		t.Fatalf("%#v\n got %q\nwant %q", value, got, want)
	}
}

// meansTheSame checks text under Kubernetes' reader, under kyaml's, and after kyaml has written it again.
func meansTheSame(t failer, text string, value any) {
	t.Helper()
	want := throughJSON(t, value)
	if got, err := parseWithLibrary(text, keepIntegers); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("Kubernetes reads %q\n  as %#v, %v\nwant %#v", text, got, err, want)
	}
	if parts := Split(text); len(parts) != 1 || parts[0] != text {
		t.Fatalf("%q splits into %q", text, parts)
	}
	node, err := yaml.Parse(text)
	if err != nil {
		t.Fatalf("kyaml refuses %q: %v", text, err)
	}
	if got := kustomizeValue(t, node.YNode()); !reflect.DeepEqual(got, want) {
		t.Fatalf("kyaml reads %q\n  as %#v\nwant %#v", text, got, want)
	}
}

func TestWriterEqualsLibrary(t *testing.T) {
	anyValue := values(4)
	rapid.Check(t, func(t *rapid.T) { writesAsLibrary(t, anyValue.Draw(t, "value")) })
	for _, word := range typedWords {
		writesAsLibrary(t, map[string]any{word: word})
	}
}

func TestKeyOrderEqualsLibrary(t *testing.T) {
	keys := joined(evenly("0", "0", "1", "2", "9", "a", "B", "_", "-", "~", "é", "è", "٣", "→"), 5)
	rapid.Check(t, func(t *rapid.T) {
		stem := keys.Draw(t, "stem")
		a, b := stem+keys.Draw(t, "a"), stem+keys.Draw(t, "b")
		writesAsLibrary(t, map[string]any{a: nil, b: nil})
	})
}

func TestKeysInACycleAreWrittenInOneOrder(t *testing.T) {
	value := map[string]any{"v1a": nil, "v2": nil, "v10": nil, "v1": nil, "v11b": nil}
	first := mustAppend(t, value)
	for range 50 {
		if again := mustAppend(t, value); again != first {
			t.Fatalf("%q, then %q", first, again)
		}
	}
}

func TestWriterReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		object := objects.Draw(t, "object")
		meansTheSame(t, mustAppend(t, object), object)

		list := []byte("items:\n")
		for range 2 {
			var err error
			if list, err = AppendItem(list, object); err != nil {
				t.Fatal(err)
			}
		}
		meansTheSame(t, string(list), map[string]any{"items": []any{object, object}})
	})
}

func TestAnchoredReadsBack(t *testing.T) {
	anyValue := values(3)
	rapid.Check(t, func(t *rapid.T) {
		large := func(label string) map[string]any {
			fields := map[string]any{"filler": []any{true, true, true, true, true, true, true, true, true, true}, "null": nil}
			fields[rapid.SampledFrom([]string{"a", "", "<<", strings.Repeat("long ", 40)}).Draw(t, "key")] = anyValue.Draw(t, label)
			return fields
		}
		inner, other := large("inner"), large("other")
		outer := map[string]any{"inner": inner, "list": []any{other, inner, []any{other}}}
		value := map[string]any{"a": []any{outer, outer}, "b": other, strings.Repeat("long ", 40): outer, "z": anyValue.Draw(t, "last")}
		plain, text := mustAppend(t, value), mustAppend(t, Anchored{value, "a"})
		meansTheSame(t, text, value)
		if strings.Count(text, "<<: *a") < 2 {
			t.Fatalf("%s repeats a map", text)
		}
		// kustomize must be left with the same nodes, since a patch's value takes on the style of the one that it replaces.
		assert.Equal(t, asKustomizeReadsIt(t, plain), asKustomizeReadsIt(t, text))
	})
}

func asKustomizeReadsIt(t *rapid.T, text string) string {
	nodes, err := kio.FromBytes([]byte(text))
	require.NoError(t, err)
	return nodes[0].MustString()
}

func TestAnchoredTellsSimilarMapsApart(t *testing.T) {
	var similar []any
	for _, value := range []any{"1", int64(1), "true", true, nil, "null", "", []any{}, map[string]any{}, []any{"a", "b"}, []any{"ab"}, []any{[]any{"a"}, "b"}} {
		similar = append(similar, map[string]any{"filler": make([]any, leastAnchored), "value": value})
	}
	assert.Equal(t, mustAppend(t, similar), mustAppend(t, Anchored{similar, "a"}))
}

func TestWriterQuotesWhatTheLibraryWouldLose(t *testing.T) {
	for text, want := range map[string]string{
		"<<": `"<<"`, "0o-1": `"0o-1"`, "a\u2028b": `"a\Lb"`, "a\u0085b": `"a\Nb"`, "\x7f": `"\x7F"`, "\ufeffa": `"\uFEFFa"`,
	} {
		if got := mustAppend(t, []any{text}); got != "- "+want+"\n" {
			t.Errorf("%q: got %q, want %s", text, got, want)
		}
	}
}

func TestWriterTakesConvenientTypes(t *testing.T) {
	value := map[string]any{
		"int": 1, "list": []string{"on"}, "map": map[string]string{"a": "1"}, "\xfe": "a", "\xff": "b\xff",
		"nil": []any{[]any(nil), []string(nil), map[string]any(nil), map[string]string(nil)},
	}
	writesAsLibrary(t, value)
	if got, err := FromNode(ToNode(value)); err != nil || !reflect.DeepEqual(got, throughJSON(t, value)) {
		t.Errorf("got %#v, %v", got, err)
	}
}

func TestWriterRefusesOtherTypes(t *testing.T) {
	for _, bad := range []any{struct{}{}, uint8(1), []int{1}, math.NaN(), math.Inf(1)} {
		value := map[string]any{"a": "b", "c": []any{bad}}
		if got, err := Append([]byte("kept"), value); err == nil || string(got) != "kept" {
			t.Errorf("Append(%#v) = %q, %v", bad, got, err)
		}
		if _, err := yaml.String(ToNode(value)); err == nil {
			t.Errorf("kyaml wrote the node of %#v", bad)
		}
	}
}

func FuzzWrite(f *testing.F) {
	for _, text := range slices.Concat(textPieces, oddPieces, typedWords) {
		f.Add("key", text)
	}
	f.Fuzz(func(t *testing.T, key, text string) {
		value := map[string]any{key: []any{text, map[string]any{text: key, key: text}}}
		writesAsLibrary(t, value)
		meansTheSame(t, mustAppend(t, value), value)
	})
}
