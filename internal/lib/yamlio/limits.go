package yamlio

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	yaml11 "go.yaml.in/yaml/v2"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Limits bounds what one document may cost. A zero field takes a generous default.
type Limits struct {
	// Depth is how many maps and lists may lie inside one another, with aliases expanded.
	Depth int
	// AliasNodes is how many nodes the aliases may add. A string counts as one more node for every 64 bytes.
	AliasNodes int
}

// The errors of a document that is past its Limits.
var (
	ErrDepth   = errors.New("YAML is nested too deeply")
	ErrAliases = errors.New("YAML aliases expand too far")
)

const (
	defaultDepth      = 1000
	defaultAliasNodes = 1_000_000
	bytesPerNode      = 64
	libraryDepth      = 10_000 // Kubernetes reads nothing deeper, whatever our limit
)

func (l Limits) withDefaults() Limits {
	return Limits{Depth: cmp.Or(l.Depth, defaultDepth), AliasNodes: cmp.Or(l.AliasNodes, defaultAliasNodes)}
}

func (l Limits) depthError() error {
	return fmt.Errorf("%w: the limit is %d levels", ErrDepth, l.Depth)
}

func (l Limits) aliasError() error {
	return fmt.Errorf("%w: the limit is %d nodes", ErrAliases, l.AliasNodes)
}

// Check refuses a node that would be past the limits once its aliases were expanded. It expands nothing.
func (l Limits) Check(node *yaml.Node) error {
	c := checker{limits: l.withDefaults()}
	_, err := c.visit(node, 0)
	return err
}

// extent is the size of a tree with its aliases expanded.
type extent struct{ nodes, depth int }

func (e *extent) include(child extent) {
	e.nodes += child.nodes
	e.depth = max(e.depth, child.depth+1)
}

func scalarExtent(text string) extent { return extent{nodes: 1 + len(text)/bytesPerNode} }

type checker struct {
	limits  Limits
	added   int
	anchors map[*yaml.Node]extent // the zero extent marks a node that is still being visited
}

func (c *checker) visit(node *yaml.Node, above int) (extent, error) {
	switch {
	case node == nil:
		return extent{nodes: 1}, nil
	case node.Kind == yaml.AliasNode:
		return c.alias(node, above)
	case node.Anchor != "":
		return c.anchored(node, above)
	}
	return c.content(node, above)
}

func (c *checker) alias(node *yaml.Node, above int) (size extent, err error) {
	size, seen := c.anchors[node.Alias]
	switch {
	case node.Alias == nil || node.Alias.Kind == yaml.AliasNode:
		return size, fmt.Errorf("line %d: unknown anchor %q", node.Line, node.Value)
	case !seen:
		if size, err = c.anchored(node.Alias, above); err != nil {
			return size, err
		}
	case size == extent{}:
		return size, fmt.Errorf("line %d: %w: anchor %q contains itself", node.Line, ErrAliases, node.Value)
	}
	if c.added += size.nodes; c.added > c.limits.AliasNodes {
		return size, fmt.Errorf("line %d: %w", node.Line, c.limits.aliasError())
	}
	if above+size.depth > c.limits.Depth {
		return size, fmt.Errorf("line %d: %w", node.Line, c.limits.depthError())
	}
	return size, nil
}

func (c *checker) anchored(node *yaml.Node, above int) (extent, error) {
	if c.anchors == nil {
		c.anchors = map[*yaml.Node]extent{}
	}
	c.anchors[node] = extent{}
	size, err := c.content(node, above)
	c.anchors[node] = size
	return size, err
}

func (c *checker) content(node *yaml.Node, above int) (extent, error) {
	size := scalarExtent(node.Value)
	if node.Kind == yaml.MappingNode || node.Kind == yaml.SequenceNode {
		size.depth = 1
		if above++; above > c.limits.Depth {
			return size, fmt.Errorf("line %d: %w", node.Line, c.limits.depthError())
		}
	}
	for _, child := range node.Content {
		childSize, err := c.visit(child, above)
		if err != nil {
			return size, err
		}
		size.include(childSize)
	}
	return size, nil
}

// CheckAliases measures the aliases of text, before a library expands them.
func (l Limits) CheckAliases(text string) error {
	if !strings.Contains(text, "&") || !strings.Contains(text, "*") {
		return nil
	}
	var node yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for decoder.Decode(&node) == nil {
		if node.Content[0].Kind != yaml.ScalarNode { // some readers skip an empty document
			return l.Check(&node)
		}
	}
	// The YAML 1.1 parser accepts a few documents that kyaml's does not. It bounds the number
	// of aliased nodes by itself and shares their strings, so its result is safe to measure.
	var value any
	if yaml11.Unmarshal([]byte(text), &value) == nil && measure(value).nodes-len(text) > l.AliasNodes {
		return l.aliasError()
	}
	return nil
}

// MayExceed reports whether a stream must be parsed to be checked. It clears ordinary text in one quick pass, and
// never text that is past the limits.
func (l Limits) MayExceed(text []byte) bool {
	if bytes.IndexByte(text, '&') >= 0 && bytes.IndexByte(text, '*') >= 0 || bytes.IndexByte(text, 0) >= 0 { // or UTF-16
		return true
	}
	// A column of indentation, or an open bracket, holds at most two levels: a map and a list.
	room := l.withDefaults().Depth/2 - 1
	var run, widest, open, closable int
	for i, c := range text {
		switch c {
		case ' ', '\t', '-', '?', ':':
			run++
			widest = max(widest, run)
		case '[', '{':
			run, open, closable = 0, open+1, closable+1
		case ']', '}':
			if run = 0; closable > 0 {
				open, closable = open-1, closable-1
			}
		case '"', '\'', '#', '!': // a bracket after these may be text, which closes nothing
			run, closable = 0, 0
		case '\n':
			if run = 0; bytes.HasPrefix(text[i:], []byte("\n---\n")) {
				widest, open, closable = 0, 0, 0
			}
		default:
			run = 0
		}
		if widest+open > room {
			return true
		}
	}
	return false
}

func measure(value any) extent {
	size := extent{nodes: 1, depth: 1}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			size.include(measure(item))
		}
	case map[string]any:
		for key, item := range value {
			size.include(scalarExtent(key))
			size.include(measure(item))
		}
	case map[any]any:
		for key, item := range value {
			size.include(measure(key))
			size.include(measure(item))
		}
	case string:
		return scalarExtent(value)
	default:
		return extent{nodes: 1}
	}
	return size
}

// asLimitError gives our sentinels to the library's own two guards, which only their text identifies.
func asLimitError(err error) error {
	switch message := err.Error(); {
	case strings.Contains(message, "exceeded max depth"):
		return fmt.Errorf("%w: %w", ErrDepth, err)
	case strings.Contains(message, "excessive aliasing"):
		return fmt.Errorf("%w: %w", ErrAliases, err)
	}
	return err
}
