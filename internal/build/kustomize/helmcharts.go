package kustomize

import (
	"cmp"
	"encoding/json"
	"os"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/helminflator/helm-inflator/internal/config/discover"
	"github.com/helminflator/helm-inflator/internal/config/foreign"
	"github.com/helminflator/helm-inflator/internal/lib/yamlio"
	"github.com/helminflator/helm-inflator/internal/release"
)

// startChart sets to work, unless it already is, on a config that kustomize would have run helm for.
func (k *kustomizer) startChart(dir string, pluginConfig []byte, load func(string) ([]byte, error)) (job, error) {
	value, err := yamlio.Parse(string(pluginConfig))
	if err != nil {
		return nil, err
	}
	written, _ := json.Marshal(value) // it was parsed from YAML
	key := jobKey{dir: dir, config: string(written)}
	if k.jobs[key] != nil {
		return k.jobs[key], nil
	}
	fields, _ := value.(map[string]any)
	run := foreign.Kustomize{KubeVersion: k.HelmKubeVersion, APIVersions: k.HelmAPIVersions, Load: load, Limits: k.Limits}
	releases, err := run.Generator(foreign.Document{Object: fields, File: k.Show(discover.KustomizationIn(dir)), Dir: dir, Root: k.files.rootOf(dir)})
	if err != nil {
		return nil, err
	}
	input := release.Input{Configs: []*release.Config{releases[0].Unconverted}, ItemsHidden: true}
	if err := k.Adjust(input); err != nil {
		return nil, err
	}
	k.jobs[key] = k.run(input)
	return k.jobs[key], nil
}

// startCharts makes the configs that kustomize will make of a kustomization's helmCharts.
func (l *lookahead) startCharts(dir string, kustomization *types.Kustomization, namespace string) {
	for _, chart := range kustomization.HelmCharts {
		chart.Namespace = cmp.Or(chart.Namespace, namespace)
		pluginConfig, _ := json.Marshal(struct { // it was parsed from YAML
			*types.HelmGlobals
			types.HelmChart
		}{kustomization.HelmGlobals, chart})
		// kustomize comes to an invalid one again, and reports it then.
		_, _ = l.startChart(dir, pluginConfig, func(file string) ([]byte, error) {
			path, err := l.Files.Resolve(l.Root, dir, file)
			if err != nil || !isOwnFile(dir, file, path) {
				return nil, os.ErrPermission
			}
			return l.Files.Read(path)
		})
	}
}
