package kustomize

import (
	"fmt"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	"github.com/helminflator/helm-inflator/internal/config"
	"github.com/helminflator/helm-inflator/internal/config/discover"
	"github.com/helminflator/helm-inflator/internal/lib/diag"
	"github.com/helminflator/helm-inflator/internal/lib/parallel"
)

const virtualKustomization = "kustomization.yaml"

// rewrite returns a kustomization in which builtin plugins stand in for our configs, and bundles for its files.
//
//nolint:staticcheck // the deprecated fields still build
func (k *kustomizer) rewrite(dir, file string, data []byte) ([]byte, error) {
	kustomization, err := discover.ParseKustomization(data)
	if err == nil {
		err = kustomization.CheckEmpty()
	}
	if k.repeats++; err == nil {
		err = k.checkRepeats(k.repeats) // the lookahead sees only local bases inside the root
	}
	l := listing{k, dir, file}
	k.files.open = append(k.files.open, l)
	if err == nil {
		err = l.localizeAll(kustomization.Resources, kustomization.Bases, kustomization.Components,
			kustomization.Generators, kustomization.Transformers, kustomization.Validators)
	}
	if err != nil {
		return nil, diag.Place{File: file}.Wrap(err)
	}
	isTop := k.top == nil
	if isTop {
		k.begin(&kustomization)
	}
	// Validators and vars come after the transformers, and must see the objects.
	packs := k.bundles != nil && len(kustomization.Validators)+len(kustomization.Vars) == 0
	if len(kustomization.Vars)+len(kustomization.Configurations)+len(kustomization.Crds) > 0 || isTop && !packs {
		k.needsStockFinish = true
	}
	k.reuse.forbidden = k.reuse.forbidden || !packs
	k.hasOpenAPI = k.hasOpenAPI || kustomization.OpenAPI != nil

	if k.bundles != nil {
		kustomization.Resources = l.bundleFiles(kustomization.Resources)
	}
	err = diag.Join(
		l.rewrite(kustomization.Generators, generatorStandIn),
		l.rewrite(kustomization.Transformers, transformerStandIn),
		l.rewrite(kustomization.Validators, transformerStandIn),
	)
	if err != nil {
		return nil, err
	}
	last := call{origin: config.Origin{Dir: dir, Root: k.files.rootOf(dir)}, step: func(t *transformer, resources resourceSet) error {
		return t.end(resources, isTop, packs)
	}}
	kustomization.Transformers = append(kustomization.Transformers, k.addVirtualFile(dir, k.standIn(transformerStandIn, last)))
	return yaml.Marshal(kustomization)
}

// begin reads what the top kustomization says about the whole build.
func (k *kustomizer) begin(top *types.Kustomization) {
	written := *top
	k.top = &written
	top.BuildMetadata = slices.DeleteFunc(slices.Clone(top.BuildMetadata), func(option string) bool { return option == types.ManagedByLabelOption })
	// Another program would be shown the placeholders, and origins would be written on them.
	if !k.EnableExec && len(top.BuildMetadata) == 0 {
		k.bundles, k.withheld = map[string]*bundle{}, map[string]any{}
	}
	k.needsStockFinish = top.SortOptions != nil && top.SortOptions.LegacySortOptions != nil
}

// end is the last transformer of each kustomization.
func (t *transformer) end(resources resourceSet, isTop, packs bool) error {
	defer func() { t.files.open = t.files.open[:len(t.files.open)-1] }()
	if !packs || isTop && !t.finishesItself() {
		t.disclose(resources.Resources())
	}
	if !isTop {
		if packs {
			t.pack(resources)
		}
		return nil
	}
	if err := t.checkAllInflated(resources); err != nil || !t.finishesItself() {
		return err
	}
	return diag.Place{File: t.openFile()}.Wrap(t.finish(resources, t.helpers))
}

// bundleFiles puts one virtual file in the place of each run of files. It leaves an entry that kustomize may refuse.
func (l listing) bundleFiles(entries []string) (rewritten []string) {
	contents := make([][]byte, len(entries))
	for i, entry := range entries {
		path, err := l.Files.Real(l.pathOf(entry))
		if err == nil && !IsRemote(entry) && (l.LoadAnywhere || within(l.dir, path)) && l.files.allows(path) == nil {
			contents[i], _ = l.files.readDisk(path)
		}
	}
	factory := resource.NewFactory(nil)
	files, _ := parallel.Map(contents, func(data []byte) (*bundle, error) {
		if resources, err := factory.SliceFromBytes(data); data != nil && err == nil {
			return &bundle{resources: resources}, nil
		}
		return nil, nil
	})
	for i, file := range files {
		switch {
		case file == nil:
			rewritten = append(rewritten, entries[i])
		case i > 0 && files[i-1] != nil:
			files[i-1].resources, files[i] = append(files[i-1].resources, file.resources...), files[i-1]
		default:
			rewritten = append(rewritten, l.addVirtualFile(l.dir, []byte(l.placeholder(file).MustString())))
		}
	}
	return rewritten
}

func (l listing) pathOf(entry string) string {
	if filepath.IsAbs(entry) {
		return entry
	}
	return filepath.Join(l.dir, entry)
}

// listing is the kustomization that lists some entries.
type listing struct {
	*kustomizer
	dir, file string
}

func (l listing) rewrite(entries []string, standIn string) error {
	faults := make([]error, len(entries))
	for i, entry := range entries {
		entries[i], faults[i] = l.rewriteEntry(entry, standIn)
	}
	return diag.Join(faults...)
}

// rewriteEntry returns the entry as it was where it holds none of our configs, or where kustomize will refuse it.
func (l listing) rewriteEntry(entry, standIn string) (string, error) {
	if discover.IsInline(entry) {
		if err := l.checkAliases([]byte(entry)); err != nil {
			return "", diag.Place{File: l.file}.Wrap(err)
		}
		if !l.holdsConfig([]byte(entry)) {
			return entry, nil
		}
		inline, err := l.replaceConfigs([]byte(entry), standIn, call{file: l.file})
		return string(inline), err
	}
	path, _ := l.Files.Real(l.pathOf(entry))
	if isDir, err := l.Files.Stat(path); isDir || err != nil && IsRemote(entry) {
		return l.wrapKustomization(entry, standIn)
	}
	data, err := l.files.readDisk(path)
	if err != nil || !l.LoadAnywhere && !within(l.dir, path) || !l.holdsConfig(data) {
		return entry, nil //nolint:nilerr // kustomize reads it next, and reports the error in its own way
	}
	replaced, err := l.replaceConfigs(data, standIn, call{file: l.Show(path), entry: entry})
	return l.addVirtualFile(l.dir, replaced), err
}

func (l listing) replaceConfigs(data []byte, standIn string, from call) ([]byte, error) {
	at := diag.Place{File: from.file}
	documents, err := l.documents(data)
	if err != nil {
		return nil, at.Wrap(err)
	}
	var replaced []byte
	var faults []error
	for _, document := range documents {
		var piece []byte
		if discover.IsConfig(document) {
			if from.config, err = config.FromNode(document); err == nil {
				piece, err = l.standInFor(standIn, from)
			}
		} else {
			piece, err = kyaml.Marshal(document)
		}
		faults = append(faults, at.Wrap(err))
		replaced = slices.Concat(replaced, []byte("---\n"), piece)
	}
	return replaced, diag.Join(faults...)
}

// standInFor checks a config at once, so that the errors of all configs of a kustomization are reported together.
func (l listing) standInFor(standIn string, c call) ([]byte, error) {
	c.origin = config.Origin{File: c.file, Dir: l.dir, Root: l.files.rootOf(l.dir)}
	c.step = (*transformer).inflate
	if config.RunsLast(c.config) {
		if err := l.NoteLast(c.config, c.origin); err != nil {
			return nil, err
		}
		c = call{step: func(*transformer, resourceSet) error { return nil }}
	}
	if config.DescribesReleases(c.config) && !l.reuse.skipping { // or the first variant has checked it
		if _, err := config.Parse(c.config, c.origin); err != nil {
			return nil, err
		}
	}
	return l.standIn(standIn, c), nil
}

// wrapKustomization handles an entry that builds its configs: a kustomization around it ends by replacing them.
func (l listing) wrapKustomization(entry, standIn string) (string, error) {
	if filepath.IsAbs(entry) {
		return entry, nil
	}
	if !IsRemote(entry) {
		entry = filepath.Join("..", entry)
	}
	replace := l.standIn(transformerStandIn, call{step: func(t *transformer, resources resourceSet) error {
		return t.replaceBuiltConfigs(resources, l, standIn)
	}})
	wrapper, err := yaml.Marshal(types.Kustomization{Resources: []string{entry}, Transformers: []string{string(replace)}})
	name := l.virtualName()
	l.files.virtual[filepath.Join(l.dir, name, virtualKustomization)] = wrapper
	return name, err
}

func (k *kustomizer) addVirtualFile(dir string, data []byte) string {
	name := k.virtualName() + ".yaml"
	k.files.virtual[filepath.Join(dir, name)] = data
	return name
}

func (k *kustomizer) virtualName() string {
	return fmt.Sprintf(".helm-inflator-%d", len(k.files.virtual))
}
