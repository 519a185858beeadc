package secret

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/internal/lib/diag"
)

// Masked stands in for a secret.
const Masked = "(masked)"

// shortest is the length from which a text is looked for inside others. A shorter one would be found everywhere.
const shortest = 4

// Exposure is how much a text gives away.
type Exposure int

// The exposures, in rising order.
const (
	// None is no secret.
	None Exposure = iota
	// Quotable is a secret that no object shows outside a Secret's data. Only a message could quote it.
	Quotable
	// Derived is computed from a secret, as a checksum is.
	Derived
	// Plain is a secret that objects may show outside a Secret's data.
	Plain
)

// Mask knows the texts that must not be shown, such as what SOPS had encrypted. It is safe for concurrent use. A nil
// Mask hides nothing.
type Mask struct {
	mu sync.RWMutex
	// texts are by their first bytes, so that a search takes linear time however many there are.
	texts map[[shortest]byte]map[string]Exposure
	short map[shortValue]Exposure
	// given are the Plain texts of Add, as opposed to their other forms and to what Trace has found.
	given map[string]bool
}

// shortValue is a secret that counts only as the whole value of a key.
type shortValue struct{ key, text string }

// Add notes secrets, also in the forms that templates turn them into. Add the result of Values for what may be YAML.
func (m *Mask) Add(exposure Exposure, texts ...string) { m.add(exposure, exposure == Plain, texts...) }

func (m *Mask) add(exposure Exposure, given bool, texts ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.texts == nil {
		m.texts, m.given = map[[shortest]byte]map[string]Exposure{}, map[string]bool{}
	}
	for _, text := range texts {
		if given {
			m.given[text] = true
		}
		for _, form := range forms(text) {
			start := [shortest]byte([]byte(form[:shortest]))
			if m.texts[start] == nil {
				m.texts[start] = map[string]Exposure{}
			}
			m.texts[start][form] = max(m.texts[start][form], exposure)
		}
	}
}

// AddField notes the whole value of a key, however short it is.
func (m *Mask) AddField(exposure Exposure, key string, value any) {
	text := scalarText(value)
	if len(text) >= shortest {
		m.add(exposure, false, text)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.short == nil {
		m.short = map[shortValue]Exposure{}
	}
	m.short[shortValue{key, text}] = max(m.short[shortValue{key, text}], exposure)
}

// Empty reports whether there is nothing to hide.
func (m *Mask) Empty() bool {
	if m == nil {
		return true
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return len(m.texts)+len(m.short) == 0
}

// Message returns an error's or a warning's text with every secret masked.
func (m *Mask) Message(text string) string {
	masked, _ := m.replace(text, Quotable)
	return masked
}

// Text returns a part of a report with those secrets masked that objects may show.
func (m *Mask) Text(text string) string {
	masked, _ := m.replace(text, Derived)
	return masked
}

func (m *Mask) replace(text string, least Exposure) (masked string, worst Exposure) {
	if m.Empty() {
		return text, None
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	var out strings.Builder
	copied := 0
	for i := 0; i+shortest <= len(text); i++ {
		for secret, exposure := range m.texts[[shortest]byte([]byte(text[i:i+shortest]))] {
			if exposure < least || !strings.HasPrefix(text[i:], secret) {
				continue
			}
			if i > copied || copied == 0 { // secrets that overlap or touch get one mask
				out.WriteString(text[copied:i] + Masked)
			}
			copied, worst = max(copied, i+len(secret)), max(worst, exposure)
		}
	}
	if worst == None {
		return text, None
	}
	return out.String() + text[copied:], worst
}

// Value returns a copy of an unstructured value with its secrets masked, as Text does. key is the one that it lies under.
func (m *Mask) Value(key string, value any) any {
	if m.Empty() {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		masked := make(map[string]any, len(value))
		for key, each := range value {
			masked[m.Text(key)] = m.Value(key, each)
		}
		return masked
	case []any:
		masked := make([]any, len(value))
		for i, each := range value {
			masked[i] = m.Value(key, each)
		}
		return masked
	}
	if masked, exposure := m.scalar(key, value); exposure != None {
		return masked
	}
	return value
}

func (m *Mask) scalar(key string, value any) (string, Exposure) {
	text := scalarText(value)
	if len(text) >= shortest {
		return m.replace(text, Derived)
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	return Masked, m.short[shortValue{key, text}]
}

// Field is a place in an object that gives something away.
type Field struct {
	Path     object.Path
	Exposure Exposure
}

// Fields returns the places of an object that show a secret or are derived from one, in order.
func (m *Mask) Fields(o object.Object) []Field {
	if m.Empty() || o.IsCRD() {
		return nil
	}
	var found []Field
	Leaves(o, func(path object.Path, key string, value any) {
		_, exposure := m.scalar(key, value)
		_, ofKey := m.replace(key, Derived)
		if exposure = max(exposure, ofKey); exposure != None {
			found = append(found, Field{slices.Clone(path), exposure})
		}
	})
	return found
}

// Leaves visits the scalars of an object in order. key is the last one on the path, which is good only during the call.
func Leaves(o object.Object, visit func(path object.Path, key string, value any)) {
	var walk func(path object.Path, key string, value any)
	walk = func(path object.Path, key string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				walk(append(path, key), key, value[key])
			}
		case []any:
			for i, each := range value {
				walk(append(path, strconv.Itoa(i)), key, each)
			}
		default:
			visit(path, key, value)
		}
	}
	walk(nil, "", map[string]any(o))
}

// scalarText is empty for what cannot be a secret.
func scalarText(value any) string {
	switch value := value.(type) {
	case nil, bool:
		return ""
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// Error returns err with every secret masked in its messages. errors.Is and errors.As still see through it.
func (m *Mask) Error(err error) error { return maskError(err, m.Message) }

func maskError(err error, mask func(message string) string) error {
	if err == nil || mask(err.Error()) == err.Error() {
		return err
	}
	var masked []error
	for _, fault := range diag.Faults(err) {
		masked = append(masked, &diag.Fault{Place: fault.Place, Err: maskedError{fault.Err, mask(fault.Err.Error())}})
	}
	return diag.Join(masked...)
}

type maskedError struct {
	err  error
	text string
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.err }

// WithoutData returns the error of a library that may quote objects, with the data of their Secrets masked. It leaves
// a word that is part of an object's name, such as a user that is named after its database.
func WithoutData(err error, objects []object.Object) error {
	var names strings.Builder
	for _, o := range objects {
		names.WriteString(o.ID().String() + "\n")
	}
	var m Mask
	for _, o := range objects {
		if !o.Is("", "Secret") {
			continue
		}
		Leaves(o, func(path object.Path, _ string, value any) {
			if text := scalarText(value); IsData(o, path) && !strings.Contains(names.String(), text) {
				m.Add(Quotable, text)
			}
		})
	}
	return m.Error(err)
}
