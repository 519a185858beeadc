// Package environ carries the operator's environment from the edge of the program, where it is read once.
package environ

import (
	"slices"
	"strings"
)

// Env is a list of NAME=value, as os.Environ returns it.
type Env []string

// Get returns the last value of a variable, or "".
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value
		}
	}
	return ""
}

// Root returns HELM_INFLATOR_ROOT.
func (e Env) Root() string { return e.Get("HELM_INFLATOR_ROOT") }
