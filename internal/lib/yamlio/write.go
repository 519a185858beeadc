package yamlio

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// Append adds value to dst as one block-style document, with no separator, in the bytes of kustomize build.
// Besides values it takes int, []string, map[string]string and Anchored. On an error it returns dst as it was.
func Append(dst []byte, value any) ([]byte, error) {
	w := writer{out: dst, lineStart: len(dst)}
	if err := w.value(value, 0, afterNothing); err != nil {
		return dst, err
	}
	return w.out, nil
}

// AppendItem adds value to dst as one item of a top-level block sequence.
func AppendItem(dst []byte, value any) ([]byte, error) {
	return Append(dst, []any{value})
}

const indentStep = 2

// place is what comes before a value on its line.
type place int

const (
	afterNothing place = iota
	afterDash          // or after the ": " that follows a long key; a collection starts on the same line
	afterKey           // a collection starts on the next line
)

type writer struct {
	out       []byte
	lineStart int
	fields    fieldStack
	scratch   []byte
}

// value writes a value and the line break after it. Its further lines are indented by indent.
func (w *writer) value(value any, indent int, at place) error {
	if indent > libraryDepth*indentStep {
		return ErrDepth
	}
	switch value := widen(value).(type) {
	case map[string]any:
		if len(value) > 0 {
			return w.mapping(value, indent, at)
		}
		w.word("{}", at)
	case []any:
		if len(value) > 0 {
			return w.list(value, indent, at)
		}
		w.word("[]", at)
	case string:
		w.separate(at)
		text, style := styleOf(value)
		w.text(text, style, max(indent, indentStep))
	case Anchored:
		return w.anchored(value, indent, at)
	case *subtree:
		return w.subtree(value, indent, at)
	default:
		text, err := scalarText(value)
		w.word(text, at)
		return err
	}
	return nil
}

func (w *writer) mapping(value map[string]any, indent int, at place) error {
	fields := w.fields.push(value)
	for i, f := range fields {
		w.startEntry(i, indent, at)
		if err := w.value(f.value, indent+indentStep, w.key(f.key, indent)); err != nil {
			return err
		}
	}
	w.fields.pop(fields)
	return nil
}

func (w *writer) list(items []any, indent int, at place) error {
	if at == afterKey {
		indent -= indentStep // the dashes line up with the key
	}
	for i, item := range items {
		w.startEntry(i, indent, at)
		w.out = append(w.out, "- "...)
		if err := w.value(item, indent+indentStep, afterDash); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) startEntry(index, indent int, at place) {
	if index == 0 {
		if at != afterKey {
			return
		}
		w.endLine()
	}
	w.indent(indent)
}

func (w *writer) word(text string, at place) {
	w.separate(at)
	w.out = append(w.out, text...)
	w.endLine()
}

func (w *writer) separate(at place) {
	if at == afterKey {
		w.out = append(w.out, ' ')
	}
}

func (w *writer) endLine() {
	w.out = append(w.out, '\n')
	w.lineStart = len(w.out)
	// Left to append, a large buffer grows by a quarter at a time and is copied five times over.
	if spare := cap(w.out) - len(w.out); spare < len(w.out)/16 {
		w.out = slices.Grow(w.out, len(w.out))
	}
}

func (w *writer) indent(width int) {
	const spaces = "                                                                "
	for ; width > len(spaces); width -= len(spaces) {
		w.out = append(w.out, spaces...)
	}
	w.out = append(w.out, spaces[:width]...)
}

// widen turns the types that are taken for convenience into values. Nil maps and lists are null, as in JSON.
func widen(value any) any {
	switch typed := value.(type) {
	case int:
		return int64(typed)
	case map[string]any:
		if typed == nil {
			return nil
		}
	case []any:
		if typed == nil {
			return nil
		}
	case map[string]string:
		if typed == nil {
			return nil
		}
		fields := make(map[string]any, len(typed))
		for key, text := range typed {
			fields[key] = text
		}
		return fields
	case []string:
		if typed == nil {
			return nil
		}
		items := make([]any, len(typed))
		for i, text := range typed {
			items[i] = text
		}
		return items
	}
	return value
}

// scalarText spells null, a boolean or a number.
func scalarText(value any) (string, error) {
	switch value := value.(type) {
	case nil:
		return "null", nil
	case bool:
		return strconv.FormatBool(value), nil
	case int64:
		return strconv.FormatInt(value, 10), nil
	case float64:
		if !isFinite(value) {
			return "", fmt.Errorf("cannot write the number %v: JSON has no such value", value)
		}
		return floatText(value), nil
	}
	return "", fmt.Errorf("cannot write a %T as YAML", value)
}

// floatText spells a whole number as an integer if 64 bits hold it, since kustomize passes it through JSON.
func floatText(number float64) string {
	if number == 0 {
		return "0"
	}
	if number == math.Trunc(number) && number > math.MinInt64 && number < math.MaxUint64 {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return strconv.FormatFloat(number, 'g', -1, 64)
}
