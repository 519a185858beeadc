package inflate

import (
	"bytes"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"time"
	_ "unsafe" // for go:linkname

	_ "github.com/Masterminds/sprig/v3" // fills the table before init reads it
)

// Helm 3's engine takes no functions of ours, and reading the templates cannot tell what tpl will run. So we wrap a few
// entries of the table that both engines copy. Outside a rendering, the wrappers only pass the call on.
// A test holds the lists of names to the version of sprig in go.mod.

//go:linkname sprigFunctions github.com/Masterminds/sprig/v3.genericMap
var sprigFunctions map[string]any

// chanceFunctions give another result on each call.
var chanceFunctions = []string{
	"now", "randAlphaNum", "randAlpha", "randAscii", "randNumeric", "randBytes", "randInt", "uuidv4", "shuffle",
	"bcrypt", "htpasswd", "encryptAES", "genPrivateKey",
	"genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey",
}

// dateArguments holds the position of each function's date. For what is no date, which includes every number in
// Helm's values, sprig takes the present.
var dateArguments = map[string]int{"date": 1, "dateInZone": 1, "date_in_zone": 1, "htmlDate": 0, "htmlDateInZone": 0}

// plainFunctions are the chanceFunctions as sprig has them.
var plainFunctions = map[string]reflect.Value{}

func init() {
	for _, name := range chanceFunctions {
		plainFunctions[name] = reflect.ValueOf(sprigFunctions[name])
		wrap(name, func(_ reflect.Value, args []reflect.Value) []reflect.Value { return draw(name, args) })
	}
	for name, position := range dateArguments {
		wrap(name, func(plain reflect.Value, args []reflect.Value) []reflect.Value {
			switch args[position].Interface().(type) {
			case time.Time, *time.Time, int64, int32, int:
			default:
				args[position] = reflect.ValueOf(now())
			}
			return plain.Call(args)
		})
	}
	wrap("ago", func(plain reflect.Value, args []reflect.Value) []reflect.Value {
		switch date := args[0].Interface().(type) {
		case int64:
			args[0] = reflect.ValueOf(time.Unix(date, 0))
		case int:
			args[0] = reflect.ValueOf(time.Unix(int64(date), 0))
		}
		return sinceNow(plain, args)
	})
	wrap("durationRound", sinceNow)

	// Helm leaves these two in Go's random map order, so no chart can rely on another.
	sprigFunctions["keys"], sprigFunctions["values"] = sortedKeys, sortedValues
}

func wrap(name string, call func(plain reflect.Value, args []reflect.Value) []reflect.Value) {
	plain := reflect.ValueOf(sprigFunctions[name])
	sprigFunctions[name] = reflect.MakeFunc(plain.Type(), func(args []reflect.Value) []reflect.Value { return call(plain, args) }).Interface()
}

func now() time.Time {
	present, _ := draw("now", nil)[0].Interface().(time.Time)
	return present
}

// sinceNow calls a function that measures from a time to the real present, so that it measures to the rendering's.
func sinceNow(plain reflect.Value, args []reflect.Value) []reflect.Value {
	if date, isTime := args[0].Interface().(time.Time); isTime {
		args[0] = reflect.ValueOf(date.Add(-time.Until(now()).Round(time.Second)))
	}
	return plain.Call(args)
}

func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := make([]any, len(dict))
	for i, key := range sortedKeys(dict) {
		values[i] = dict[key]
	}
	return values
}

// drawer answers one rendering's calls of the chanceFunctions.
type drawer interface {
	draw(name string, args []reflect.Value) []reflect.Value
}

// drawers are found by goroutine, which is all that a template function can know of its caller.
var drawers sync.Map

func draw(name string, args []reflect.Value) []reflect.Value {
	found, _ := drawers.Load(goroutine())
	if d, isRendering := found.(drawer); isRendering {
		return d.draw(name, args)
	}
	return plainFunctions[name].Call(args)
}

// renderWith runs templates whose chance comes from d.
func renderWith(d drawer, render renderFunc) (map[string]string, error) {
	id := goroutine()
	drawers.Store(id, d)
	defer drawers.Delete(id)
	return render()
}

// goroutine returns the start of the caller's stack trace: "goroutine 17".
func goroutine() string {
	var trace [40]byte
	id, _, _ := bytes.Cut(trace[:runtime.Stack(trace[:], false)], []byte(" ["))
	return string(id)
}
