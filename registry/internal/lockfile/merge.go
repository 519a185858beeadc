package lockfile

import (
	"bytes"
	"fmt"

	"github.com/helminflator/helm-inflator/internal/lib/limits"
	"github.com/helminflator/helm-inflator/internal/lib/text"
)

const conflictStart = "<<<<<<<"

// ParseMerged reads a lock that has git's conflict markers in it. It keeps the pins of both sides, less
// those on which they disagree, which are to be resolved again.
func ParseMerged(data []byte, bounds limits.Limits) (Lock, error) {
	data, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	var ours, theirs []byte
	toOurs, toTheirs := true, true
	for line := range bytes.Lines(data) {
		switch string(line[:min(len(line), len(conflictStart))]) {
		case conflictStart:
			toOurs, toTheirs = true, false
		case "|||||||":
			toOurs, toTheirs = false, false
		case "=======":
			toOurs, toTheirs = false, true
		case ">>>>>>>":
			toOurs, toTheirs = true, true
		default:
			if toOurs {
				ours = append(ours, line...)
			}
			if toTheirs {
				theirs = append(theirs, line...)
			}
		}
	}
	merged, err := Parse(ours, bounds)
	if err != nil {
		return nil, fmt.Errorf("our side of its conflict: %w", err)
	}
	other, err := Parse(theirs, bounds)
	if err != nil {
		return nil, fmt.Errorf("their side of its conflict: %w", err)
	}
	for key, pin := range other {
		own, both := merged[key]
		pin.Discovered = pin.Discovered || own.Discovered
		if own.Discovered = pin.Discovered; both && own != pin {
			delete(merged, key)
		} else {
			merged[key] = pin
		}
	}
	return merged, nil
}
