// Package index reads a Helm repository's index.yaml. Indexes reach tens of MB, so it only finds where each
// chart's entries lie, and decodes those of the charts that are asked for.
package index

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/helminflator/helm-inflator/internal/lib/limits"
	"github.com/helminflator/helm-inflator/internal/lib/text"
	"github.com/helminflator/helm-inflator/registry/internal/versions"
)

// Entry is one version of a chart.
type Entry struct {
	Version    string   `json:"version" yaml:"version"`
	AppVersion string   `json:"appVersion,omitempty" yaml:"appVersion"`
	Digest     string   `json:"digest,omitempty" yaml:"digest"`
	URLs       []string `json:"urls" yaml:"urls"`
	Deprecated bool     `json:"deprecated,omitempty" yaml:"deprecated"`
}

// Index is a repository's list of charts. It is safe for concurrent use.
type Index struct {
	sections map[string][]byte // nil if the layout is not one that the scanners know
	decode   func(section []byte) ([]Entry, error)
	whole    func() (map[string]yaml.Node, error)
	limits   limits.Limits
}

// Parse finds the charts of an index in YAML or JSON.
func Parse(data []byte, bounds limits.Limits) (*Index, error) {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if bytes.IndexByte(data[:min(len(data), 4)], 0) >= 0 { // UTF-16
		var err error
		if data, err = text.Decode(data); err != nil {
			return nil, err
		}
	}
	index := &Index{limits: bounds, whole: sync.OnceValues(func() (map[string]yaml.Node, error) { return decodeWhole(data) })}
	switch start := bytes.TrimSpace(data); {
	case len(start) == 0:
		return nil, errors.New("it is empty")
	case start[0] == '<':
		return nil, errors.New("it is a web page, not an index")
	case start[0] == '{':
		index.sections, index.decode = scanJSON(start), decodeJSON
	default:
		index.sections, index.decode = scanYAML(data), index.decodeYAML
	}
	if index.sections == nil {
		if _, err := index.whole(); err != nil {
			return nil, err
		}
	}
	return index, nil
}

func decodeWhole(data []byte) (map[string]yaml.Node, error) {
	var file struct {
		APIVersion string    `yaml:"apiVersion"`
		Entries    yaml.Node `yaml:"entries"`
	}
	if err := yaml.Unmarshal(data, &file); err != nil {
		return nil, oneLine(err)
	}
	if file.APIVersion == "" && file.Entries.Kind != yaml.MappingNode {
		return nil, errors.New("it has neither apiVersion nor entries, so it is not an index")
	}
	// The library would compare every key with every other.
	charts := map[string]yaml.Node{}
	for i := 0; file.Entries.Kind == yaml.MappingNode && i+1 < len(file.Entries.Content); i += 2 {
		charts[file.Entries.Content[i].Value] = *file.Entries.Content[i+1]
	}
	return charts, nil
}

func oneLine(err error) error {
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
		return fmt.Errorf("it is not an index: %s", mismatch.Errors[0])
	}
	return errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
}

// Names returns the names of all charts, sorted.
func (x *Index) Names() []string {
	if x.sections != nil {
		return slices.Sorted(maps.Keys(x.sections))
	}
	nodes, _ := x.whole() // Parse has seen it succeed
	return slices.Sorted(maps.Keys(nodes))
}

// Chart returns the usable versions of a chart, newest first.
func (x *Index) Chart(name string) (entries []Entry, found bool, err error) {
	if x.sections != nil {
		section, found := x.sections[name]
		if !found {
			return nil, false, nil
		}
		if entries, err := x.decode(section); err == nil {
			return usable(entries), true, nil
		}
		// The section may lean on an anchor elsewhere. If not, the whole gives the right line number.
	}
	nodes, err := x.whole()
	node, found := nodes[name]
	if err != nil || !found {
		return nil, false, err
	}
	if err := x.expand(&node, &entries); err != nil {
		return nil, false, err
	}
	return usable(entries), true, nil
}

// expand decodes a node whose aliases stay within the limits.
func (x *Index) expand(node *yaml.Node, into any) error {
	if err := x.limits.YAML().Check(node); err != nil {
		return x.limits.ExplainYAML(err)
	}
	if err := node.Decode(into); err != nil {
		return oneLine(err)
	}
	return nil
}

// usable drops the entries that Helm would not install.
func usable(entries []Entry) []Entry {
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return len(e.URLs) == 0 })
	return versions.Sort(entries, func(e Entry) string { return e.Version })
}
