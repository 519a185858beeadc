package cli

import (
	"fmt"

	"github.com/helminflator/helm-inflator/internal/lib/diag"
	"github.com/helminflator/helm-inflator/internal/lib/limits"
	"github.com/helminflator/helm-inflator/internal/lib/seed"
	"github.com/helminflator/helm-inflator/internal/lib/sops"
	"github.com/helminflator/helm-inflator/internal/output/tree"
)

// encryptTree encrypts as if the tree lay in dir, and keeps the files of the folder previous that have not changed.
func (a *app) encryptTree(rendered *tree.Tree, dir, previous string, check bool) error {
	bounds, err := limits.FromEnv(a.env.Get)
	if err != nil {
		return err
	}
	how := tree.Encryption{
		Encrypter: sops.Encrypter{Keyring: sops.NewKeyring(a.env)},
		Mask:      &a.mask, Limits: bounds, Root: a.env.Root(), Dir: dir, Previous: previous,
	}
	settings, err := seed.FromEnv(a.env)
	if err != nil {
		return err
	}
	if settings.Seed != nil {
		how.DeriveKey = func(fields ...string) []byte { return settings.Seed.Derive(append([]string{"sops"}, fields...)...) }
	}
	done, err := rendered.Encrypt(how)
	if err != nil {
		return err
	}
	a.warn(done.Warnings...)
	if done.Uncompared == nil {
		return nil
	}
	const fix = "set SOPS_AGE_KEY_FILE to a recipient's identity, or write the tree with HELM_INFLATOR_SEED"
	if check {
		return fmt.Errorf("there is no key to compare %s: %s", diag.Some(done.Uncompared), fix)
	}
	a.warn(fmt.Errorf("%s may be unchanged, but is encrypted again, since there is no key to compare it: %s", diag.Some(done.Uncompared), fix))
	return nil
}

// guardSecrets refuses a tree that would give a secret away by default.
func (a *app) guardSecrets(rendered *tree.Tree, flags treeFlags) error {
	if flags.allowSecrets {
		return nil
	}
	exposure := rendered.Exposure(&a.mask)
	switch {
	case exposure.Secrets != nil && flags.encrypt:
		return fmt.Errorf("--encrypt hides only what lies under a key data or stringData, and %s has Secret data elsewhere: exclude it, or pass --allow-secrets",
			diag.Some(exposure.Secrets))
	case exposure.Secrets != nil:
		return fmt.Errorf("a tree gets committed, and this one would hold Secret data, in %s: pass --encrypt, have the chart use an existing Secret, exclude it, or pass --allow-secrets",
			diag.Some(exposure.Secrets))
	case exposure.Decrypted != nil:
		return fmt.Errorf("a tree gets committed, and this one would hold decrypted values unencrypted, in %s: move those that are not secret to a plain values file, have the chart read the others from a Secret, or pass --allow-secrets",
			diag.Some(exposure.Decrypted))
	case exposure.Derived != nil:
		a.warn(fmt.Errorf("these plain fields hold a derived value or depend on a secret, so a reader of the tree could learn it or test a guess of it: %s", diag.Some(exposure.Derived)))
	}
	return nil
}
