package yamlio

import (
	"encoding/json"

	"sigs.k8s.io/kustomize/kyaml/yaml"
	kubeyaml "sigs.k8s.io/yaml"
)

// Append adds value to dst as one block-style document, with no separator.
func Append(dst []byte, value any) ([]byte, error) {
	data, err := kubeyaml.Marshal(value)
	return append(dst, data...), err
}

// AppendItem adds value to dst as one item of a top-level block sequence.
func AppendItem(dst []byte, value any) ([]byte, error) {
	return Append(dst, []any{value})
}

// ToNode returns value as a kyaml node.
func ToNode(value any) *yaml.Node {
	var document yaml.Node
	data, err := json.Marshal(value)
	if err != nil || yaml.Unmarshal(data, &document) != nil {
		return &yaml.Node{Kind: yaml.AliasNode}
	}
	return document.Content[0]
}
