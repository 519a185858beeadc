package inflate

import (
	"reflect"
	"strings"
	"sync"
	"time"
)

// shifted moves the year, quarter, month, week, day, weekday, half of the day, hour, minute, second and millisecond,
// from any start.
func shifted(present time.Time) time.Time {
	later := present.Add(500*24*time.Hour + 13*time.Hour + 17*time.Minute + 17*time.Second + 555555555*time.Nanosecond)
	if later.Hour()/12 == present.Hour()/12 {
		return later.Add(-3 * time.Hour)
	}
	return later
}

// mostRedraws ends the search for another value where there is none, as for the dashes of a UUID.
const mostRedraws = 64

// draws is the drawer of the real rendering. It keeps what was drawn, so that a probe can draw something else.
type draws struct {
	// onFirst is called before the first draw of each function.
	onFirst func(name string)

	changed *sync.Cond
	values  map[string][]reflect.Value
	ended   bool
}

func newDraws(onFirst func(name string)) *draws {
	return &draws{onFirst: onFirst, changed: sync.NewCond(new(sync.Mutex)), values: map[string][]reflect.Value{}}
}

func (d *draws) draw(name string, args []reflect.Value) []reflect.Value {
	if d.values[name] == nil { // only this goroutine writes
		d.onFirst(name)
	}
	results := callChance(name, args)
	d.update(func() { d.values[name] = append(d.values[name], results[0]) })
	return results
}

func (d *draws) end() { d.update(func() { d.ended = true }) }

func (d *draws) update(change func()) {
	d.changed.L.Lock()
	defer d.changed.L.Unlock()
	change()
	d.changed.Broadcast()
}

// await returns what one call of a function gave, or nil if the rendering ends without that call.
func (d *draws) await(name string, call int) any {
	d.changed.L.Lock()
	defer d.changed.L.Unlock()
	for len(d.values[name]) <= call {
		if d.ended {
			return nil
		}
		d.changed.Wait()
	}
	return d.values[name][call].Interface()
}

// intChoice is how a probe answers randInt, given the range and the number that was really drawn.
type intChoice func(least, most, drawn int) int

func nextInt(least, most, drawn int) int {
	if drawn < most {
		return drawn + 1
	}
	return max(least, drawn-1)
}

func leastInt(least, _, _ int) int { return least }

func mostInt(_, most, _ int) int { return most }

// contrary is the drawer of a probe. Its values differ from the real ones for certain, however few there are to choose from.
type contrary struct {
	real    *draws
	pickInt intChoice
	calls   map[string]int
}

func (c *contrary) draw(name string, args []reflect.Value) []reflect.Value {
	plain := func() []reflect.Value { return plainFunctions[name].Call(args) }
	text := func() string { return plain()[0].String() }
	drawn := func() any {
		c.calls[name]++
		return c.real.await(name, c.calls[name]-1)
	}
	switch name {
	case "now":
		present, found := drawn().(time.Time)
		if !found {
			present = time.Now()
		}
		return valuesOf(shifted(present))
	case "randInt":
		number, _ := drawn().(int)
		least, most := int(args[0].Int()), int(args[1].Int())-1
		return valuesOf(c.pickInt(least, most, min(max(number, least), most)))
	case "shuffle":
		other, _ := drawn().(string)
		return valuesOf(unlike(other, text))
	case "randAlphaNum", "randAlpha", "randAscii", "randNumeric", "uuidv4":
		other, _ := drawn().(string)
		return valuesOf(unlikeEverywhere(other, text))
	case "randBytes":
		other, _ := drawn().(string)
		results := plain()
		results[0] = reflect.ValueOf(unlikeEverywhere(other, text))
		return results

	// The rest are slow by design, and a probe needs only the form of their results.
	case "genCA", "genSelfSignedCert", "genSignedCert":
		return plainFunctions[name+"WithKey"].Call(append(args, quickKey()...))
	case "genPrivateKey":
		if kind := args[0].String(); kind == "" || kind == "rsa" || kind == "dsa" {
			return quickKey()
		}
	case "bcrypt":
		return valuesOf(bcryptLike())
	case "htpasswd":
		if user := args[0].String(); !strings.Contains(user, ":") {
			return valuesOf(user + ":" + bcryptLike())
		}
	}
	return plain()
}

func valuesOf(value any) []reflect.Value { return []reflect.Value{reflect.ValueOf(value)} }

func quickKey() []reflect.Value { return plainFunctions["genPrivateKey"].Call(valuesOf("ecdsa")) }

func bcryptLike() string {
	const saltAndHash = 53
	return "$2a$10$" + plainFunctions["randAlphaNum"].Call(valuesOf(saltAndHash))[0].String()
}

func unlike(other string, draw func() string) string {
	text := draw()
	for tries := 0; text == other && tries < mostRedraws; tries++ {
		text = draw()
	}
	return text
}

// unlikeEverywhere differs from other at each position and in either case, so that trunc and lower keep it different.
func unlikeEverywhere(other string, draw func() string) string {
	text := []byte(draw())
	for range mostRedraws {
		var spare string
		for i := range min(len(text), len(other)) {
			if !strings.EqualFold(string(text[i]), other[i:i+1]) {
				continue
			}
			if spare == "" {
				spare = draw()
			}
			text[i] = spare[i]
		}
		if spare == "" {
			break
		}
	}
	return string(text)
}
