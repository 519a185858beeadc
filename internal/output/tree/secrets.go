package tree

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/helminflator/helm-inflator/internal/kube/secret"
	"github.com/helminflator/helm-inflator/internal/lib/diag"
	"github.com/helminflator/helm-inflator/internal/lib/limits"
	"github.com/helminflator/helm-inflator/internal/lib/parallel"
	"github.com/helminflator/helm-inflator/internal/lib/sops"
)

// Exposure is what a tree's plain files would give away.
type Exposure struct {
	// Secrets name the objects that hold a Secret's data, as their own or inside.
	Secrets []string
	// Decrypted and Derived name the other fields that hold a secret of the mask, or are computed from one.
	Decrypted, Derived []string
}

// exposed is that of one object.
type exposed struct {
	holdsSecret bool
	fields      []secret.Field
}

func (t *Tree) exposedBy(file string, mask *secret.Mask) exposed {
	o := t.objects[file]
	// The YAML rules most objects out quickly.
	e := exposed{holdsSecret: bytes.Contains(t.files[file], []byte("Secret")) && secret.InObject(o)}
	e.fields = slices.DeleteFunc(mask.Fields(o), func(field secret.Field) bool { return secret.IsData(o, field.Path) })
	return e
}

// encryptable reports whether encrypting the object would hide anything.
func (e exposed) encryptable() bool {
	return e.holdsSecret || slices.ContainsFunc(e.fields, func(field secret.Field) bool {
		return field.Exposure == secret.Plain && sops.Encrypts(field.Path)
	})
}

// Exposure looks at each object once, however many folders share it.
func (t *Tree) Exposure(mask *secret.Mask) Exposure {
	var all Exposure
	seen := map[identity]bool{}
	for _, file := range slices.Sorted(maps.Keys(t.objects)) {
		o, isEncrypted := t.objects[file], t.encrypted[file]
		if seen[identityOf(o)] {
			continue
		}
		seen[identityOf(o)] = true
		e := t.exposedBy(file, mask)
		if isEncrypted {
			rest, _ := withoutEncrypted(map[string]any(o)).(map[string]any)
			e.holdsSecret = secret.InObject(rest)
		}
		if e.holdsSecret {
			all.Secrets = append(all.Secrets, o.ID().String())
		}
		for _, field := range e.fields {
			switch name := fmt.Sprintf("%s of %s", field.Path, o.ID()); {
			case isEncrypted && sops.Encrypts(field.Path):
			case field.Exposure == secret.Plain:
				all.Decrypted = append(all.Decrypted, name)
			default:
				all.Derived = append(all.Derived, name)
			}
		}
	}
	for _, names := range []*[]string{&all.Secrets, &all.Decrypted, &all.Derived} {
		*names = slices.Compact(slices.Sorted(slices.Values(*names)))
	}
	return all
}

func withoutEncrypted(value any) any {
	switch value := value.(type) {
	case map[string]any:
		rest := map[string]any{}
		for key, each := range value {
			if !sops.Encrypts([]string{key}) {
				rest[key] = withoutEncrypted(each)
			}
		}
		return rest
	case []any:
		rest := make([]any, len(value))
		for i, each := range value {
			rest[i] = withoutEncrypted(each)
		}
		return rest
	}
	return value
}

// Encryption says how a tree's secrets are encrypted.
type Encryption struct {
	sops.Encrypter
	Mask   *secret.Mask
	Limits limits.Limits
	// Root is the operator's, if any. A .sops.yaml in it cannot link out of it.
	Root string
	// Dir is where the tree lies for the rules of .sops.yaml.
	Dir string
	// Previous is the folder with the tree as it was. It need not exist.
	Previous string
}

// Encrypted is what a user should know of an encryption.
type Encrypted struct {
	// Uncompared are the files that were there, and that no key could compare. They are encrypted again.
	Uncompared []string
	Warnings   []error
}

// Encrypt replaces the files that hold secrets by SOPS files. One that has not changed keeps its bytes.
func (t *Tree) Encrypt(how Encryption) (Encrypted, error) {
	files := slices.DeleteFunc(slices.Sorted(maps.Keys(t.objects)), func(file string) bool {
		return t.objects[file]["sops"] != nil || !t.exposedBy(file, how.Mask).encryptable()
	})
	outcomes, err := parallel.Map(files, func(file string) (outcome, error) { return how.encrypt(file, t.files[file]) })
	if err != nil {
		return Encrypted{}, err
	}
	var done Encrypted
	for i, file := range files {
		t.files[file], t.encrypted[file] = outcomes[i].data, true
		if outcomes[i].uncompared {
			done.Uncompared = append(done.Uncompared, file)
		}
		if rule := outcomes[i].rule; rule.OtherKeys != nil {
			done.Warnings = append(done.Warnings, diag.Place{File: rule.Config}.Errorf(
				"the tree is encrypted for its age recipients only, and not for: %s", strings.Join(rule.OtherKeys, ", ")))
		}
	}
	return done, nil
}

type outcome struct {
	data       []byte
	rule       sops.Rule
	uncompared bool
}

func (e Encryption) encrypt(file string, plain []byte) (done outcome, err error) {
	if done.rule, err = sops.RuleFor(filepath.Join(e.Dir, filepath.FromSlash(file)), e.Root, e.Limits); err != nil {
		return done, fmt.Errorf("--encrypt: %w", err)
	}
	previous := filepath.Join(e.Previous, filepath.FromSlash(file))
	if info, err := os.Lstat(previous); err == nil && info.Mode().IsRegular() {
		if done.data, err = os.ReadFile(previous); err != nil {
			return done, err
		}
		same, err := e.Holds(done.data, plain, done.rule)
		if done.uncompared = errors.Is(err, sops.ErrNoKey); same || err != nil && !done.uncompared {
			return done, err
		}
	}
	done.data, err = e.Encrypt(plain, done.rule)
	return done, err
}
