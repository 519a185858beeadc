package migrate

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/helminflator/helm-inflator/api"
	"github.com/helminflator/helm-inflator/internal/diag"
	"github.com/helminflator/helm-inflator/internal/foreign"
	"github.com/helminflator/helm-inflator/internal/object"
)

// inflationFolder holds the Component that inflates the configs which stand among a kustomization's resources.
const inflationFolder = "inflate"

const inflationComponent = `apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
transformers:
- |
  apiVersion: ` + api.APIVersion + `
  kind: ` + api.KindInflation + `
  metadata:
    name: charts
`

// addInflation makes a kustomization inflate its configs after its other Components and before its own patches.
func (m *migration) addInflation(k *kustomization) error {
	dir := filepath.Join(k.dir, inflationFolder)
	if slices.ContainsFunc(k.Components, func(entry string) bool {
		component := m.files[filepath.Join(k.dir, entry, "kustomization.yaml")]
		return component != nil && strings.Contains(component.text, "kind: "+api.KindInflation)
	}) {
		return nil
	}
	for exists(dir) {
		dir += "-charts"
	}
	m.create(dir, "kustomization.yaml").text = inflationComponent
	k.Components = append(k.Components, filepath.Base(dir))
	return diag.Place{File: m.show(k.file.path)}.Wrap(k.file.list("components", false, scalar(filepath.Base(dir))))
}

// checkUnpatched refuses a source that is only whole once a kustomization has patched it.
func (m *migration) checkUnpatched(chains []chain, source object.Object) error {
	for _, k := range slices.Concat(chains...) {
		for _, patch := range k.allPatches() {
			content, _ := m.root.ReadFile(k.dir, patch.Path)
			text := patch.Patch + string(content)
			aims := strings.Contains(text, source.Kind()) && strings.Contains(text, source.Name())
			if target := patch.Target; target != nil {
				aims = matches(target.Kind, source.Kind()) && matches(target.Name, source.Name()) && target.Kind+target.Name+target.Group != "" && matches(target.Group, source.Group())
			}
			if aims {
				return diag.Place{Release: source.Name()}.Errorf("%s patches this %s, and patches are not converted: save what kustomize build prints for each overlay, and migrate that; "+
					"or remove the patch, and write it again as docs/overlays.md shows", m.show(k.file.path), source.Kind())
			}
		}
	}
	return nil
}

// matches reads a pattern as a patch's target does.
func matches(pattern, name string) bool {
	matched, err := regexp.MatchString("^(?:"+pattern+")$", name)
	return pattern == "" || err == nil && matched
}

func (m *migration) convertHelmChartProxy(f *file, i int) error {
	chains, d, inventoryDir := m.chainsTo(f.path), m.document(f, i, filepath.Dir(f.path)), ""
	if chains != nil {
		inventoryDir = "/" + strings.TrimSuffix(path.Join("/", m.root.Show(d.Dir)), "/") + "/"
	}
	release, err := foreign.HelmChartProxy(d, inventoryDir)
	if err := diag.Join(err, m.checkUnpatched(chains, d.Object)); err != nil {
		return diag.Place{Release: d.Name()}.Wrap(err)
	}
	release.Spec.KeepNamespaces = mayMove(chains)
	c, err := m.adopt(release, f, belowItsHead(d.Node))
	if err != nil {
		return err
	}
	m.note(f, c.Spec.ReleaseName, "deleting the HelmChartProxy from the cluster uninstalls the release everywhere: "+guide)
	f.replaceDocument(i, inflator(c.Name, nil, c.spec(c.Name)))
	var faults []error
	if chains == nil {
		m.checks = append(m.checks, check{files: []string{f.path}, releases: []*converted{c}})
	}
	for _, each := range chains {
		faults = append(faults, m.addInflation(each.top()))
		m.checks = append(m.checks, check{files: []string{each.top().file.path}, releases: []*converted{c}})
	}
	return diag.Join(faults...)
}
