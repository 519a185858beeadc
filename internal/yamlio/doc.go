// Package yamlio reads and writes YAML as Kubernetes and Helm do.
//
// A value is nil, bool, string, int64, float64, []any or map[string]any.
package yamlio
