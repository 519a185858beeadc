// Package sops reads and writes the files of SOPS (https://getsops.io), with age keys. The pipeline decrypts values
// with it, and trees encrypt Secrets. Other key types are left to the operator's sops program.
package sops

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/helminflator/helm-inflator/internal/lib/yamlio"
)

// ErrNoKey is wrapped when none of the operator's keys opens a file.
var ErrNoKey = errors.New("it is encrypted with SOPS, and there is no key for it")

const metadataKey = "sops"

// metadata is the value of a document's sops key.
type metadata struct {
	ShamirThreshold int        `yaml:"shamir_threshold,omitempty"`
	KeyGroups       []keyGroup `yaml:"key_groups,omitempty"`
	keyGroup        `yaml:",inline"`
	selection       `yaml:",inline"`
	LastModified    string `yaml:"lastmodified"`
	MAC             string `yaml:"mac"`
	MACOnly         bool   `yaml:"mac_only_encrypted,omitempty"`
	Version         string `yaml:"version"`
}

// keyGroup holds the data key, or one share of it, once for each recipient.
type keyGroup struct {
	Age []ageKey `yaml:"age,omitempty"`
}

type ageKey struct {
	Enc       string `yaml:"enc"`
	Recipient string `yaml:"recipient"`
}

func (m *metadata) groups() []keyGroup {
	if len(m.KeyGroups) > 0 {
		return m.KeyGroups
	}
	return []keyGroup{m.keyGroup}
}

func (g keyGroup) recipients() []string {
	var names []string
	for _, key := range g.Age {
		names = append(names, key.Recipient)
	}
	return names
}

// selection says which values of a file are encrypted.
type selection struct {
	UnencryptedSuffix       string `yaml:"unencrypted_suffix,omitempty"`
	EncryptedSuffix         string `yaml:"encrypted_suffix,omitempty"`
	UnencryptedRegex        string `yaml:"unencrypted_regex,omitempty"`
	EncryptedRegex          string `yaml:"encrypted_regex,omitempty"`
	UnencryptedCommentRegex string `yaml:"unencrypted_comment_regex,omitempty"`
	EncryptedCommentRegex   string `yaml:"encrypted_comment_regex,omitempty"`
}

// selector reports whether the value under a path of keys is encrypted.
type selector func(path []string, value string) bool

func (s selection) selector() (selector, error) {
	if s.UnencryptedCommentRegex != "" || s.EncryptedCommentRegex != "" {
		// The comments that decide are encrypted themselves, or gone once kustomize has read the file.
		return func(_ []string, value string) bool { return isCiphertext(value) }, nil
	}
	pattern, encrypts := regexp.QuoteMeta("_unencrypted")+"$", false
	switch {
	case s.EncryptedRegex != "":
		pattern, encrypts = s.EncryptedRegex, true
	case s.UnencryptedRegex != "":
		pattern = s.UnencryptedRegex
	case s.EncryptedSuffix != "":
		pattern, encrypts = regexp.QuoteMeta(s.EncryptedSuffix)+"$", true
	case s.UnencryptedSuffix != "":
		pattern = regexp.QuoteMeta(s.UnencryptedSuffix) + "$"
	}
	keys, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("its sops key: %w", err)
	}
	return func(path []string, _ string) bool { return slices.ContainsFunc(path, keys.MatchString) == encrypts }, nil
}

// IsEncrypted reports whether UTF-8 text is a SOPS file, or holds a value that was copied out of one.
func IsEncrypted(text []byte) bool {
	if !bytes.Contains(text, []byte(ciphertextStart)) {
		return false
	}
	if formatOf(text) != formatYAML {
		return true
	}
	documents, _ := parseYAML(text) // the caller's own parser reports a syntax error
	return slices.ContainsFunc(documents, func(document *yaml.Node) bool {
		m, err := takeMetadata(document)
		return m != nil || err != nil || strayCiphertext(document) != nil
	})
}

// walk visits the scalars of a node in the order of the file. List indexes are no part of a path.
func walk(node *yaml.Node, path []string, visit func(leaf *yaml.Node, path []string) error) error {
	if node.Kind == yaml.ScalarNode {
		return visit(node, path)
	}
	for i, child := range node.Content {
		below := path
		if node.Kind == yaml.MappingNode {
			if i%2 == 0 {
				continue
			}
			below = append(slices.Clip(path), node.Content[i-1].Value)
		}
		if err := walk(child, below, visit); err != nil {
			return err
		}
	}
	return nil
}

// takeMetadata removes a document's sops key, and returns nil if it has none.
func takeMetadata(document *yaml.Node) (*metadata, error) {
	top := document.Content[0]
	for i := 0; top.Kind == yaml.MappingNode && i < len(top.Content); i += 2 {
		if top.Content[i].Value != metadataKey {
			continue
		}
		var m metadata
		err := cmp.Or(top.Content[i+1].Decode(&m), yamlio.Limits{}.Check(top.Content[i+1])) // Decode shares what aliases repeat
		if m.MAC == "" {
			break // a chart's own value of that name
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: its sops key is not as sops writes it: restore the file", top.Content[i].Line)
		}
		top.Content = slices.Delete(top.Content, i, i+2)
		return &m, nil
	}
	return nil, nil
}

func additionalData(path []string) string { return strings.Join(path, ":") + ":" }
