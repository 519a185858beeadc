package cli

import (
	"fmt"
	"io"
	"strings"
)

// libraryLog receives what Helm and kustomize print through package log, which serialises its writes.
type libraryLog struct {
	out  io.Writer
	seen map[string]bool
}

// Write prints each line once, since Helm merges values many times over, and without the value that Helm adds
// in brackets, which may be a password.
func (l *libraryLog) Write(entry []byte) (int, error) {
	line, _, _ := strings.Cut(strings.TrimSpace(string(entry)), " (")
	line = strings.TrimPrefix(strings.TrimPrefix(line, "warning: "), "Warning: ")
	if l.seen == nil {
		l.seen = map[string]bool{}
	}
	if l.seen[line] {
		return len(entry), nil
	}
	l.seen[line] = true
	_, err := fmt.Fprintln(l.out, "warning:", line)
	return len(entry), err
}
