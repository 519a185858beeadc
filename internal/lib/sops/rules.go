package sops

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/helminflator/helm-inflator/internal/lib/limits"
	"github.com/helminflator/helm-inflator/internal/lib/rootfs"
	"github.com/helminflator/helm-inflator/internal/lib/text"
	"github.com/helminflator/helm-inflator/internal/lib/yamlio"
)

const configName = ".sops.yaml"

// Rule says for whom a file is encrypted.
type Rule struct {
	// Config is the file that has the rule.
	Config string
	// OtherKeys names the key types of the rule that are not age, and that Encrypt therefore leaves out.
	OtherKeys []string

	groups    [][]string
	threshold int
	macOnly   bool
}

type creationRule struct {
	PathRegex       string    `yaml:"path_regex"`
	KeyGroups       []keyList `yaml:"key_groups"`
	ShamirThreshold int       `yaml:"shamir_threshold"`
	MACOnly         bool      `yaml:"mac_only_encrypted"`
	keyList         `yaml:",inline"`
}

type keyList struct {
	Age   recipients `yaml:"age"`
	Merge []keyList  `yaml:"merge"`

	PGP        yaml.Node `yaml:"pgp"`
	KMS        yaml.Node `yaml:"kms"`
	GCP        yaml.Node `yaml:"gcp_kms"`
	Azure      yaml.Node `yaml:"azure_keyvault"`
	Huawei     yaml.Node `yaml:"hckms"`
	Vault      yaml.Node `yaml:"hc_vault"`
	VaultByURI yaml.Node `yaml:"hc_vault_transit_uri"`
}

// recipients are written as a list, or as text with commas.
type recipients []string

func (r *recipients) UnmarshalYAML(node *yaml.Node) error {
	list := []string{node.Value}
	if node.Kind != yaml.ScalarNode {
		if err := node.Decode(&list); err != nil {
			return err
		}
	}
	for each := range strings.SplitSeq(strings.Join(list, ","), ",") {
		if each = strings.TrimSpace(each); each != "" {
			*r = append(*r, each)
		}
	}
	return nil
}

func (l keyList) flatten(others map[string]bool) []string {
	for name, node := range map[string]yaml.Node{
		"pgp": l.PGP, "kms": l.KMS, "gcp_kms": l.GCP, "azure_keyvault": l.Azure, "hckms": l.Huawei, "hc_vault": l.Vault, "hc_vault_transit_uri": l.VaultByURI,
	} {
		if node.Value != "" || len(node.Content) > 0 {
			others[name] = true
		}
	}
	all := slices.Clone(l.Age)
	for _, merged := range l.Merge {
		all = append(all, merged.flatten(others)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// RuleFor returns the first creation rule that the nearest .sops.yaml has for a file, which need not exist.
// root is the one that the operator has set, if any.
func RuleFor(file, root string, bounds limits.Limits) (Rule, error) {
	file, err := filepath.Abs(file)
	if err != nil {
		return Rule{}, err
	}
	for dir := filepath.Dir(file); ; dir = filepath.Dir(dir) {
		config := filepath.Join(dir, configName)
		data, err := readConfig(config, root)
		if err == nil {
			relative, _ := filepath.Rel(dir, file) // it lies below dir
			rule, err := ruleIn(data, filepath.ToSlash(relative), bounds)
			if rule.Config = config; err != nil {
				return Rule{}, fmt.Errorf("%s: %w", config, err)
			}
			return rule, nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return Rule{}, err
		}
		if dir == filepath.Dir(dir) {
			return Rule{}, fmt.Errorf("there is no %s in or above %s: write one with creation_rules: [{age: RECIPIENT}]", configName, filepath.Dir(file))
		}
	}
}

// readConfig refuses a link that leaves the operator's root, or else its git checkout. Any other file is the operator's
// own, such as one in their home folder or beside the tree that they have named, which sops would read too.
func readConfig(config, override string) ([]byte, error) {
	if _, err := os.Lstat(config); err != nil {
		return nil, err
	}
	dir, err := rootfs.Real(filepath.Dir(config))
	if err != nil {
		return nil, err
	}
	checkout, _ := rootfs.Checkout(dir)
	for _, top := range []string{override, checkout} {
		if top == "" {
			continue
		}
		if root, err := rootfs.At(top); err == nil && root.Contains(dir) {
			return root.ReadFile(dir, filepath.Join(dir, configName))
		}
	}
	return os.ReadFile(config)
}

func ruleIn(data []byte, file string, bounds limits.Limits) (Rule, error) {
	data, err := text.Decode(data)
	if err == nil {
		err = bounds.CheckAliases(string(data))
	}
	if err != nil {
		return Rule{}, err
	}
	var config struct {
		Rules []creationRule `yaml:"creation_rules"`
	}
	if err := yaml.Unmarshal(data, &config); err != nil {
		return Rule{}, yamlio.Explain(err, string(data))
	}
	for i, written := range config.Rules {
		matches, err := regexp.MatchString(written.PathRegex, file)
		var rule Rule
		if matches {
			rule, err = written.resolve()
		}
		if err != nil {
			return Rule{}, fmt.Errorf("creation_rules[%d]: %w", i, err)
		} else if matches {
			return rule, nil
		}
	}
	return Rule{}, fmt.Errorf("no entry of creation_rules has a path_regex that matches %s: add one", file)
}

func (c creationRule) resolve() (Rule, error) {
	lists := c.KeyGroups
	if len(lists) == 0 {
		lists = []keyList{c.keyList}
	}
	rule, others := Rule{macOnly: c.MACOnly}, map[string]bool{}
	for _, list := range lists {
		group := list.flatten(others)
		if len(group) == 0 {
			return Rule{}, errors.New("it needs an age recipient, in each key group if it has those: helm-inflator encrypts for no other type of key")
		}
		for _, name := range group {
			if _, err := parseRecipient(name); err != nil {
				return Rule{}, err
			}
		}
		rule.groups = append(rule.groups, group)
	}
	const mostShares = 255
	if len(lists) > 1 {
		if rule.threshold = cmp.Or(c.ShamirThreshold, len(lists)); rule.threshold < 2 || rule.threshold > len(lists) || len(lists) > mostShares {
			return Rule{}, fmt.Errorf("shamir_threshold must be from 2 to the number of key groups, of which there can be %d", mostShares)
		}
	}
	rule.OtherKeys = slices.Sorted(maps.Keys(others))
	return rule, nil
}
