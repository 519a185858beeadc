package index

import (
	"bytes"

	"go.yaml.in/yaml/v3"
)

// line is one line of block-style YAML.
type line struct {
	raw     []byte
	indent  int
	content []byte // empty for a blank line or a comment
}

func readLine(raw []byte) line {
	indent := 0
	for indent < len(raw) && raw[indent] == ' ' {
		indent++
	}
	if indent == len(raw) || raw[indent] == '#' || raw[indent] == '\n' || raw[indent] == '\r' {
		return line{raw: raw, indent: indent}
	}
	return line{raw, indent, raw[indent:]}
}

func (l line) isItem() bool {
	return len(l.content) > 0 && l.content[0] == '-' && (len(l.content) == 1 || isSpace(l.content[1]))
}

func isSpace(b byte) bool { return b == ' ' || b == '\n' || b == '\r' || b == '\t' }

// splitKey splits "key: rest" where the key is a simple name, quoted or not.
func splitKey(content []byte) (key, rest []byte, ok bool) {
	key, rest, ok = bytes.Cut(content, []byte(":"))
	if !ok || len(rest) > 0 && !isSpace(rest[0]) {
		return nil, nil, false
	}
	if len(key) > 2 && (key[0] == '"' || key[0] == '\'') && key[len(key)-1] == key[0] {
		key = key[1 : len(key)-1]
	}
	for _, b := range key {
		if letter := b | 0x20; (letter < 'a' || letter > 'z') && (b < '0' || b > '9') && b != '-' && b != '_' && b != '.' && b != '/' {
			return nil, nil, false
		}
	}
	return key, bytes.TrimSpace(rest), len(key) > 0
}

// scanYAML returns the text of each chart's key and list, going by indentation alone.
// It returns nil for any layout but the block style that index generators write.
func scanYAML(data []byte) map[string][]byte {
	var (
		sections  map[string][]byte
		inEntries bool
		keyIndent int
		name      string
		start     int
		offset    int
	)
	finish := func() {
		if name != "" {
			sections[name], name = data[start:offset], ""
		}
	}
	for raw := range bytes.Lines(data) {
		switch l := readLine(raw); {
		case len(l.content) == 0:
		case inEntries && keyIndent > 0 && (l.indent > keyIndent || l.indent == keyIndent && l.isItem()):
		case l.indent == 0:
			finish()
			key, rest, ok := splitKey(l.content)
			if !ok && (sections != nil || string(bytes.TrimSpace(l.content)) != "---") {
				return nil
			}
			if inEntries = string(key) == "entries"; inEntries {
				if sections != nil || len(rest) > 0 {
					return nil
				}
				sections = map[string][]byte{}
			}
		case inEntries:
			finish()
			key, _, ok := splitKey(l.content)
			if _, twice := sections[string(key)]; !ok || twice || l.indent < keyIndent {
				return nil
			}
			keyIndent, name, start = l.indent, string(key), offset
		}
		offset += len(raw)
	}
	finish()
	return sections
}

func (x *Index) decodeYAML(section []byte) ([]Entry, error) {
	var node yaml.Node
	if err := yaml.Unmarshal(keepNeeded(section), &node); err != nil {
		return nil, err
	}
	var chart map[string][]Entry
	err := x.expand(&node, &chart)
	for _, entries := range chart {
		return entries, err
	}
	return nil, err
}

// keepNeeded drops the fields that Entry lacks. Descriptions and annotations are nine tenths of an index.
func keepNeeded(section []byte) []byte {
	kept := make([]byte, 0, len(section)/4)
	itemIndent, keep, first := -1, true, true
	for raw := range bytes.Lines(section) {
		l := readLine(raw)
		if first || len(l.content) == 0 {
			if keep {
				kept = append(kept, raw...)
			}
			first = false
			continue
		}
		if itemIndent < 0 {
			itemIndent = l.indent
		}
		fieldIndent := itemIndent + len("- ")
		startsItem := l.indent == itemIndent && l.isItem()
		switch {
		case l.indent > fieldIndent, l.indent == fieldIndent && l.isItem():
			// It belongs to the field above.
		case startsItem && len(raw) > fieldIndent, l.indent == fieldIndent:
			key, _, ok := splitKey(raw[fieldIndent:])
			if !ok {
				return section
			}
			if keep = isNeeded(key); startsItem && !keep {
				kept = append(append(kept, raw[:itemIndent+1]...), '\n')
			}
		default:
			return section
		}
		if keep {
			kept = append(kept, raw...)
		}
	}
	return kept
}

func isNeeded(key []byte) bool {
	switch string(key) {
	case "version", "appVersion", "digest", "urls", "deprecated":
		return true
	}
	return false
}
