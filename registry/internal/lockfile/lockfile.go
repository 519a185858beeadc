// Package lockfile reads and writes helm-inflator.lock, and names the files that are vendored beside it.
package lockfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/opencontainers/go-digest"
	"go.yaml.in/yaml/v3"

	"github.com/helminflator/helm-inflator/internal/lib/limits"
	"github.com/helminflator/helm-inflator/internal/lib/text"
)

// Name is the name of a lock file.
const Name = "helm-inflator.lock"

// format covers the lock and the layout of the vendor folder.
const format = 1

// Key is what a config asks for: a chart in a repository, or else a URL.
type Key struct {
	Repo      string `yaml:"repo"`
	Chart     string `yaml:"chart"`
	Requested string `yaml:"requested"`
	Devel     bool   `yaml:"devel"`
	URL       string `yaml:"url"`
}

func (k Key) String() string {
	if k.URL != "" {
		return withoutQuery(k.URL)
	}
	name := strings.TrimSpace(k.Chart + " " + k.Requested)
	if k.Devel {
		name += " (devel)"
	}
	return name + " of " + withoutQuery(k.Repo)
}

// IsGit reports whether the key names something in a git repository.
func (k Key) IsGit() bool { return strings.HasPrefix(k.Repo+k.URL, "git+") }

// withoutQuery keeps a signature or token out of messages.
func withoutQuery(url string) string {
	url, _, _ = strings.Cut(url, "?")
	return url
}

// Pin is what a key stands for. A values file or schema has no version.
type Pin struct {
	Version string `yaml:"version"`
	// Commit is set for what comes from git. Version is then its tag or else its first digits, and Digest that of the files.
	Commit string `yaml:"commit"`
	// Manifest is set for an OCI artifact that is no chart.
	Manifest string `yaml:"manifest"`
	Digest   string `yaml:"digest"`
	// Discovered marks a pin that only a run with --all may drop.
	Discovered bool `yaml:"discovered"`
}

// AtCommit returns the pin, with no digest yet, of a commit that was not found by a tag.
func AtCommit(commit string) Pin { return Pin{Version: commit[:min(len(commit), 12)], Commit: commit} }

// ParseDigest reads a SHA-256, in either case and with or without its prefix, as sha256sum and indexes print it.
func ParseDigest(text string) (string, error) {
	parsed := digest.NewDigestFromEncoded(digest.SHA256, strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "sha256:"))
	if parsed.Validate() != nil {
		return "", fmt.Errorf("%.80q is not sha256: and 64 hex digits", text)
	}
	return parsed.String(), nil
}

// Lock holds the pins of one file.
type Lock map[Key]Pin

// HasDiscovered reports whether any pin is marked.
func (l Lock) HasDiscovered() bool {
	for _, pin := range l {
		if pin.Discovered {
			return true
		}
	}
	return false
}

// Keys returns the keys in the order of the file.
func (l Lock) Keys() []Key {
	return slices.SortedFunc(maps.Keys(l), func(a, b Key) int {
		return cmp.Or(strings.Compare(a.URL, b.URL), strings.Compare(a.Repo, b.Repo), strings.Compare(a.Chart, b.Chart),
			strings.Compare(a.Requested, b.Requested), strings.Compare(strconv.FormatBool(a.Devel), strconv.FormatBool(b.Devel)))
	})
}

type entry struct {
	Key `yaml:",inline"`
	Pin `yaml:",inline"`
}

type document struct {
	LockVersion string  `yaml:"lockVersion"`
	Charts      []entry `yaml:"charts"`
	Files       []entry `yaml:"files"`
}

// ErrConflict marks a lock that a merge has left unresolved.
var ErrConflict = errors.New("it has the conflict markers of a merge: run `helm-inflator lock`, which resolves them")

// Parse reads a lock.
func Parse(data []byte, bounds limits.Limits) (Lock, error) {
	data, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(data, []byte(conflictStart)) || bytes.Contains(data, []byte("\n"+conflictStart)) {
		return nil, ErrConflict
	}
	if err := bounds.CheckAliases(string(data)); err != nil {
		return nil, err
	}
	doc, err := decode(data)
	if err != nil {
		return nil, err
	}
	lock := Lock{}
	for i, e := range slices.Concat(doc.Charts, doc.Files) {
		if e.URL == "" && (e.Repo == "" || e.Chart == "" || e.Version == "") || e.URL != "" && e.Key != (Key{URL: e.URL}) {
			return nil, fmt.Errorf("entry %d needs either repo, chart and version, or url", i+1)
		}
		if e.Digest, err = ParseDigest(e.Digest); err != nil {
			return nil, fmt.Errorf("%s: digest: %w", e.Key, err)
		}
		if e.IsGit() != (len(e.Commit) == 40 && strings.Trim(e.Commit, "0123456789abcdef") == "") {
			return nil, fmt.Errorf("%s: commit: must have 40 hex digits for a git repository, and be left out for others", e.Key)
		}
		if earlier, twice := lock[e.Key]; twice && earlier != e.Pin {
			return nil, fmt.Errorf("%s is pinned in two ways: remove one", e.Key)
		}
		lock[e.Key] = e.Pin
	}
	return lock, nil
}

func decode(data []byte) (document, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	var doc document
	var err error
	for err == nil {
		var next *document
		if err = decoder.Decode(&next); next != nil && doc.LockVersion != "" {
			return doc, errors.New("it holds more than one document")
		} else if next != nil {
			doc = *next
		}
	}
	// A newer format may have other fields, so its number counts before they do.
	version, versionErr := strconv.ParseFloat(doc.LockVersion, 64)
	mismatch, isMismatch := errors.AsType[*yaml.TypeError](err)
	switch {
	case version > format:
		return doc, fmt.Errorf("it has lockVersion %s, and this release reads up to %d: upgrade helm-inflator", doc.LockVersion, format)
	case isMismatch:
		return doc, errors.New(regexp.MustCompile(` (in type|into) \S*lockfile\.\w+`).ReplaceAllString(mismatch.Errors[0], " here"))
	case !errors.Is(err, io.EOF):
		return doc, errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
	case versionErr != nil || version != format:
		return doc, fmt.Errorf("it does not say `lockVersion: %d`: restore it, or remove it and run `helm-inflator lock`", format)
	}
	return doc, nil
}

// Marshal returns the text of the lock. It has no dates or totals, and each entry is a block of its own,
// so that changes to different entries merge.
func (l Lock) Marshal() []byte {
	var charts, files []byte
	for _, key := range l.Keys() {
		pin := l[key]
		list := &charts
		if key.URL != "" {
			list = &files
		}
		*list = appendEntry(*list, "url", key.URL, "repo", key.Repo, "chart", key.Chart, "requested", key.Requested, "devel", flag(key.Devel),
			"version", pin.Version, "commit", pin.Commit, "manifest", pin.Manifest, "digest", pin.Digest, "discovered", flag(pin.Discovered))
	}
	return fmt.Appendf(nil, "# Written by `helm-inflator lock`. Commit it.\nlockVersion: %d\n\ncharts:\n%s\nfiles:\n%s", format, charts, files)
}

func flag(on bool) string {
	if on {
		return "true"
	}
	return ""
}

func appendEntry(dst []byte, namesAndValues ...string) []byte {
	lead := "\n- "
	for pair := range slices.Chunk(namesAndValues, 2) {
		name, value := pair[0], pair[1]
		if value == "" {
			continue
		}
		if name != "devel" && name != "discovered" && !isPlain(value) {
			value = strconv.Quote(value)
		}
		dst, lead = fmt.Appendf(dst, "%s%s: %s\n", lead, name, value), "  "
	}
	return dst
}

// isPlain reports whether every YAML reader takes value for text without quotes.
func isPlain(value string) bool {
	if strings.Trim(value, alphanumeric+"-_.+/:") != "" || !strings.Contains(alphanumeric, value[:1]) || strings.HasSuffix(value, ":") {
		return false
	}
	if value[0] <= '9' {
		return strings.Count(value, ".") > 1
	}
	return !slices.Contains([]string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}, strings.ToLower(value))
}

const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
