// Package varying tells the random parts of a value from the rest, by what other renderings have in its place.
// diff and the variants of a fleet use it on what the probes of package inflate found.
package varying

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	// marker stands for what a chart drew.
	marker = "(random)"
	// separators end a word. None of them is inside a UUID, a hash or base64.
	separators = " \t\n:=@,;\"'&<>"
)

var (
	pemBlock = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`-----BEGIN [A-Z ]+-----[^-]*-----END [A-Z ]+-----`)
	})
	word = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^` + separators + `]+|[` + separators + `]`) })
	// markerRun takes in the separators and the padding that may have been drawn too.
	markerRun = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\(random\)(?:[` + strings.ReplaceAll(separators, "\n", "") + `]*\(random\))*=*`)
	})
)

// granularities are the ways to cut a text, finest first. The last always fits.
var granularities = []func(string) []string{
	func(text string) []string { return word().FindAllString(text, -1) },
	func(text string) []string { return strings.SplitAfter(text, "\n") },
	func(text string) []string { return []string{text} },
}

// Draws are one field in several renderings of the same chart and values, the real one first.
type Draws []any

// Without returns the old and the new value, with the marker in the place of what varies among their draws.
// Both are cut at the same granularity, since the one that fits may itself be random.
func Without(before, after Draws) (oldValue, newValue any) {
	for _, cut := range granularities {
		var oldFits, newFits bool
		oldValue, oldFits = before.steady(cut)
		if newValue, newFits = after.steady(cut); oldFits && newFits {
			break
		}
	}
	return oldValue, newValue
}

// Decoded is for the data of a Secret.
func (d Draws) Decoded() Draws {
	if len(d) == 1 {
		return d
	}
	plain := make(Draws, len(d))
	for i, value := range d {
		text, _ := value.(string)
		if data, err := base64.StdEncoding.DecodeString(text); err == nil && utf8.Valid(data) {
			plain[i] = string(data)
		}
	}
	return plain
}

func (d Draws) steady(cut func(string) []string) (value any, fits bool) {
	if len(d) == 1 {
		return d[0], true
	}
	var pieces [][]string
	for i, value := range d {
		text, isText := value.(string)
		if !isText {
			return marker, true
		}
		if pieces = append(pieces, cut(d.withoutDrawnKeys(text))); len(pieces[i]) != len(pieces[0]) {
			return nil, false
		}
	}
	var text strings.Builder
	for i := range pieces[0] {
		var forms []string
		for _, each := range pieces {
			forms = append(forms, each[i])
		}
		if forms = slices.Compact(forms); len(forms) == 1 {
			text.WriteString(forms[0])
		} else if len(pieces[0]) > 1 && slices.ContainsFunc(forms, isSeparator) {
			return nil, false // the pieces are out of step
		} else {
			text.WriteString(sharedEnds(forms))
		}
	}
	steady := markerRun().ReplaceAllLiteralString(text.String(), marker)
	if strings.Trim(steady, "@") == marker { // Bitnami's strong passwords have @ for every symbol, so two often share an end
		return marker, true
	}
	return steady, true
}

func isSeparator(piece string) bool { return len(piece) == 1 && strings.Contains(separators, piece) }

// withoutDrawnKeys takes out certificates and keys whole: their length varies, and some of their lines agree by chance.
func (d Draws) withoutDrawnKeys(text string) string {
	return pemBlock().ReplaceAllStringFunc(text, func(block string) string {
		for _, value := range d {
			if other, _ := value.(string); !strings.Contains(other, block) {
				return marker
			}
		}
		return block
	})
}

// sharedEnds returns the whole words with which all forms start and end, around the marker.
func sharedEnds(forms []string) string {
	start, end := forms[0], forms[0]
	for _, form := range forms {
		n := 0
		for n < min(len(start), len(form)) && start[n] == form[n] {
			n++
		}
		start = start[:n]
	}
	start = start[:strings.LastIndexAny(start, separators)+1]
	for _, form := range forms {
		n := 0
		for n < min(len(end), len(form)-len(start)) && end[len(end)-1-n] == form[len(form)-1-n] {
			n++
		}
		end = end[len(end)-n:]
	}
	return start + marker + strings.TrimLeftFunc(end, func(r rune) bool { return !strings.ContainsRune(separators, r) })
}
