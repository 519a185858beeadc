package migrate

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/helminflator/helm-inflator/internal/config/foreign"
	"github.com/helminflator/helm-inflator/internal/lib/diag"
)

var helmKeys = []string{"helmCharts", "helmChartInflationGenerator", "helmGlobals"}

func (m *migration) kustomizeRun() foreign.Kustomize {
	return foreign.Kustomize{KubeVersion: m.Builder.HelmKubeVersion, APIVersions: m.Builder.HelmAPIVersions, Limits: m.Builder.Pipeline.Limits}
}

// convertHelmCharts moves a kustomization's charts to a file of configs, which it lists under generators.
func (m *migration) convertHelmCharts(f *file) error {
	k := m.kustomizations[filepath.Dir(f.path)]
	for _, entry := range slices.Concat(k.Generators, k.Transformers) {
		if parsed, err := yaml.Parse(entry); err == nil && parsed.YNode().Kind == yaml.MappingNode {
			if head := foreign.HeadOf(parsed.YNode()); foreign.IsFunction(head) || foreign.IsKustomizeGenerator(head) {
				return diag.Place{Field: "generators"}.Errorf("holds a %s inline: move it to a file, and list that", head.Kind())
			}
		}
	}
	fixed := k.Kustomization
	fixed.FixKustomization()
	if len(fixed.HelmCharts) == 0 {
		m.noteBasesLeft(k)
		return nil
	}
	var entries []*yaml.Node
	for _, key := range helmKeys[:2] {
		if list := foreign.Field(f.nodes[0], key); list != nil {
			entries = append(entries, list.Content...)
		}
	}
	if len(entries) != len(fixed.HelmCharts) {
		return diag.Place{Field: "helmCharts"}.Errorf("is spelled in another case: correct it")
	}
	chains := m.extend(chain{k}, k.dir)
	var documents []string
	var faults []error
	taken := names{}
	for i, chart := range fixed.HelmCharts {
		c, err := m.convertChart(k, chains, *cmp.Or(fixed.HelmGlobals, &types.HelmGlobals{}), chart, entries[i])
		if faults = append(faults, err); err == nil {
			name := taken.free(c)
			documents = append(documents, inflator(name, nil, c.spec(name)))
		}
	}
	if err := diag.Join(faults...); err != nil {
		return err
	}
	configs := m.create(k.dir, configFile)
	configs.text = strings.Join(documents, "---\n")
	f.moved = configs.text
	m.compareTops(chains)
	return listInstead(f, filepath.Base(configs.path))
}

func (m *migration) convertChart(k *kustomization, chains []chain, globals types.HelmGlobals, chart types.HelmChart, entry *yaml.Node) (*converted, error) {
	if namespaces := distinct(chains, chain.innerNamespace); chart.Namespace == "" && len(namespaces) > 1 {
		return nil, diag.Place{Release: cmp.Or(chart.ReleaseName, chart.Name), Field: "namespace"}.Errorf(
			"comes from the overlays (%s), which differ in it, and a generator is not told its overlay's namespace: "+
				"move this chart to the overlays, or set namespace here; docs/overlays.md shows how overlays patch one config",
			diag.Some(distinct(chains, func(c chain) string { return m.show(c.top().dir) })))
	} else if chart.Namespace == "" {
		chart.Namespace = namespaces[0]
	}
	release, err := m.kustomizeRun().Chart(foreign.Document{Node: entry, File: m.show(k.file.path), Dir: k.dir, Root: m.root}, globals, chart)
	if err != nil {
		return nil, err
	}
	release.Spec.KeepNamespaces = mayMove(chains)
	for _, ignored := range []string{"chartRepoName", "helmBin", "releaseNamespace", "extraArgs"} {
		if foreign.Field(entry, ignored) != nil {
			release.Dropped = append(release.Dropped, ignored+" (kustomize ignored it)")
		}
	}
	return m.adopt(release, k.file, entry)
}

// listInstead puts generators where the charts were. The builtin ran before the other generators, so ours is first.
func listInstead(f *file, entry string) error {
	listed := false
	for _, key := range helmKeys {
		top, err := f.mapAt(0)
		switch {
		case err != nil:
			return err
		case foreign.KeyIndex(top, key) < 0:
		case foreign.KeyIndex(top, "generators") < 0:
			f.replaceKey(top, key, scalar("generators"), foreign.NodeOf([]string{entry}))
			listed = true
		default:
			f.replaceKey(top, key)
		}
	}
	if listed {
		return nil
	}
	return f.list("generators", true, scalar(entry))
}

// noteBasesLeft points out the charts that an overlay gets from outside the path.
func (m *migration) noteBasesLeft(overlay *kustomization) {
	for _, dir := range slices.Sorted(maps.Keys(m.kustomizations)) {
		base := m.kustomizations[dir]
		if len(base.HelmCharts) > 0 && !m.covers(base.file.path) && slices.Contains(slices.Concat(m.chainsTo(dir)...), overlay) {
			m.note(base.file, "", "has helmCharts, but is outside the path, and is left as it is: migrate a folder that holds it")
		}
	}
}
