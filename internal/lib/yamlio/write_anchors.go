package yamlio

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// Anchored is a value in which Append writes a large map only once, under an anchor that starts with Prefix.
// A repeat is a merge key, because kustomize 4 shares one node among plain aliases, so an edit would change them all.
type Anchored struct {
	Value  any
	Prefix string
}

// leastAnchored is the number of nodes from which a merge key costs a reader less than the map.
const leastAnchored = 12

// subtree stands for all maps with equal content. Those among its fields are subtrees too.
type subtree struct {
	fields      map[string]any
	anchor      string
	nodes, uses int
	written     bool
}

// subtrees finds equal maps by a key in which each map below is only its anchor, so that the work is linear.
type subtrees struct {
	prefix string
	byKey  map[string]*subtree
	// key is a stack, with the key of each value that is being visited.
	key []byte
}

// share returns value with subtrees for its maps, and its number of nodes. It pushes the value's key.
func (s *subtrees) share(value any) (_ any, nodes int) {
	switch value := widen(value).(type) {
	case map[string]any:
		tree := s.shareMap(value)
		s.push('m', tree.anchor)
		return tree, tree.nodes
	case []any:
		s.push('l', strconv.Itoa(len(value)))
		items := make([]any, len(value))
		for i, item := range value {
			var below int
			items[i], below = s.share(item)
			nodes += below
		}
		return items, 1 + nodes
	case string:
		s.push('s', value)
	default:
		s.push('v', fmt.Sprintf("%T %[1]v", value))
	}
	return value, 1
}

func (s *subtrees) shareMap(value map[string]any) *subtree {
	start, tree := len(s.key), &subtree{fields: make(map[string]any, len(value)), nodes: 1}
	for _, name := range slices.Sorted(maps.Keys(value)) {
		s.push('k', name)
		field, below := s.share(value[name])
		tree.fields[name], tree.nodes = field, tree.nodes+1+below
	}
	if first := s.byKey[string(s.key[start:])]; first != nil {
		tree = first
	} else {
		tree.anchor = s.prefix + strconv.Itoa(len(s.byKey))
		s.byKey[string(s.key[start:])] = tree
	}
	tree.uses++
	s.key = s.key[:start]
	return tree
}

func (s *subtrees) push(kind byte, text string) {
	s.key = append(binary.AppendUvarint(append(s.key, kind), uint64(len(text))), text...)
}

func (w *writer) anchored(value Anchored, indent int, at place) error {
	shared, _ := (&subtrees{prefix: value.Prefix, byKey: map[string]*subtree{}}).share(value.Value)
	return w.value(shared, indent, at)
}

func (w *writer) subtree(tree *subtree, indent int, at place) error {
	_, hasMergeKey := tree.fields["<<"] // the library would lose it in a merge
	switch {
	case tree.uses == 1 || tree.nodes < leastAnchored || hasMergeKey:
		return w.value(tree.fields, indent, at)
	case tree.written:
		w.startEntry(0, indent, at)
		w.word("<<: *"+tree.anchor, afterNothing)
		return nil
	}
	tree.written = true
	w.separate(at)
	w.out = append(append(w.out, '&'), tree.anchor...)
	return w.mapping(tree.fields, indent, afterKey)
}
