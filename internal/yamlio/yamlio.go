// Package yamlio reads and writes YAML as Kubernetes and Helm do.
//
// A value is nil, bool, string, int64, float64, []any or map[string]any.
package yamlio

import (
	"encoding/json"

	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

// Parse reads the first document of text as Kubernetes does: YAML 1.1, keys as text, the last duplicate key wins.
func Parse(text string) (any, error) {
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return nil, err
	}
	var value any
	return value, kubejson.Unmarshal(data, &value)
}

// ParseValues is Parse as Helm reads values: every number is a float64.
func ParseValues(text string) (any, error) {
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return nil, err
	}
	var value any
	return value, json.Unmarshal(data, &value)
}

// Append adds value to dst as one block-style document, with no separator.
func Append(dst []byte, value any) ([]byte, error) {
	data, err := yaml.Marshal(value)
	return append(dst, data...), err
}
