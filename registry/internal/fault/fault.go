// Package fault says which field of a config an error is about.
package fault

import "errors"

// Error is a fault in one field. It prints as its cause, so that the outermost caller alone names the field.
type Error struct {
	Field string
	Err   error
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// In blames err, which may be nil, on a field.
func In(field string, err error) error {
	if err == nil {
		return nil
	}
	return &Error{field, err}
}

// Field returns the field that err is blamed on, or else fallback.
func Field(err error, fallback string) string {
	if blamed, ok := errors.AsType[*Error](err); ok {
		return blamed.Field
	}
	return fallback
}
