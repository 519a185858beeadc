// Package environ reads the operator's environment from a list, never from the process.
package environ

import (
	"fmt"
	"runtime"
	"strings"
)

// Env maps the names of variables to their values.
type Env map[string]string

// Parse reads a list in the form of os.Environ.
func Parse(list []string) Env {
	env := make(Env, len(list))
	for _, entry := range list {
		name, value, _ := strings.Cut(entry, "=")
		env[fold(name)] = value
	}
	return env
}

func fold(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

// Get returns the value of a variable, or nothing.
func (e Env) Get(name string) string { return e[fold(name)] }

// First returns the first of the variables that has a value.
func (e Env) First(names ...string) string {
	for _, name := range names {
		if value := e.Get(name); value != "" {
			return value
		}
	}
	return ""
}

// Bool reads a switch. A value that is neither on nor off is an error, because guessing could turn a guard off.
func (e Env) Bool(name string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(e.Get(name))) {
	case "1", "true", "yes", "on":
		return true, nil
	case "", "0", "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%s: %q is neither 1 nor 0", name, e.Get(name))
}
