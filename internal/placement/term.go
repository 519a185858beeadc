package placement

import (
	"maps"
	"slices"
	"strings"
)

const (
	// nameKey stands for a cluster's name among the keys of its labels.
	nameKey = ""
	// unset is the value of a label that a cluster does not have.
	unset = "\x00"
)

// values are those that one label, or the name, may have: the listed ones or, if inverted, all others.
type values struct {
	listed   []string // sorted, and never changed
	inverted bool
}

var anyValue = values{inverted: true}

func oneOf(listed ...string) values {
	return values{listed: slices.Compact(slices.Sorted(slices.Values(listed)))}
}

func (v values) not() values { return values{v.listed, !v.inverted} }

func (v values) isNone() bool { return !v.inverted && len(v.listed) == 0 }

func (v values) has(value string) bool {
	_, found := slices.BinarySearch(v.listed, value)
	return found != v.inverted
}

// and costs as much as the shorter list, where it can.
func (v values) and(w values) values {
	switch {
	case v.inverted && len(v.listed) == 0:
		return w
	case w.inverted && len(w.listed) == 0:
		return v
	case v.inverted && w.inverted:
		return oneOf(slices.Concat(v.listed, w.listed)...).not()
	case v.inverted || !w.inverted && len(w.listed) < len(v.listed):
		v, w = w, v
	}
	return values{listed: slices.DeleteFunc(slices.Clone(v.listed), func(value string) bool { return !w.has(value) })}
}

func anyOf(all []values) values {
	var allowed []string
	refused := anyValue
	for _, v := range all {
		if v.inverted {
			refused = refused.and(v.not())
		} else {
			allowed = append(allowed, v.listed...)
		}
	}
	return refused.and(oneOf(allowed...).not()).not()
}

// term is the clusters that meet a condition on each of its keys. It is never changed once it is made.
type term map[string]values

func (t term) at(key string) values {
	if v, found := t[key]; found {
		return v
	}
	return anyValue
}

func (t term) with(key string, v values) term {
	changed := make(term, len(t)+1)
	maps.Copy(changed, t)
	if changed[key] = v; v.inverted && len(v.listed) == 0 {
		delete(changed, key)
	}
	return changed
}

func (t term) keys() []string { return slices.Sorted(maps.Keys(t)) }

func (t term) isFinite() bool { return !t.at(nameKey).inverted }

func (t term) hasLabels() bool {
	_, named := t[nameKey]
	return len(t) > 1 || len(t) == 1 && !named
}

// and reports false where no cluster can meet both.
func (t term) and(u term) (term, bool) {
	both := make(term, len(t)+len(u))
	maps.Copy(both, t)
	for key, v := range u {
		if both[key] = t.at(key).and(v); both[key].isNone() {
			return nil, false
		}
	}
	return both, true
}

// minus returns terms that share no cluster.
func (t term) minus(u term) []term {
	if _, overlap := t.and(u); !overlap {
		return []term{t}
	}
	var pieces []term
	for _, key := range u.keys() {
		if outside := t.at(key).and(u[key].not()); !outside.isNone() {
			pieces = append(pieces, t.with(key, outside))
		}
		t = t.with(key, t.at(key).and(u[key]))
	}
	return pieces
}

func (t term) has(cluster *Cluster) bool {
	for key, v := range t {
		value, found := cluster.Labels[key]
		if key == nameKey {
			value = cluster.Name
		} else if !found {
			value = unset
		}
		if !v.has(value) {
			return false
		}
	}
	return true
}

// signature is the same for terms that differ at most in the ignored key.
func (t term) signature(ignored string) string {
	var text strings.Builder
	for _, key := range t.keys() {
		if key == ignored {
			continue
		}
		text.WriteString("\n" + key)
		if t[key].inverted {
			text.WriteByte('!')
		}
		for _, value := range t[key].listed {
			text.WriteByte('\t')
			text.WriteString(value)
		}
	}
	return text.String()
}
