package build

import (
	"sigs.k8s.io/kustomize/api/ifc"

	"github.com/helminflator/helm-inflator/internal/foreign"
	"github.com/helminflator/helm-inflator/internal/pipeline"
	"github.com/helminflator/helm-inflator/internal/yamlio"
)

// builtinInput returns the work that kustomize would have run helm for, adjusted.
func (k *kustomizer) builtinInput(loader ifc.Loader, pluginConfig []byte) (pipeline.Input, error) {
	value, err := yamlio.Parse(string(pluginConfig))
	if err != nil {
		return pipeline.Input{}, err
	}
	fields, _ := value.(map[string]any)
	dir := loader.Root()
	run := foreign.Kustomize{KubeVersion: k.HelmKubeVersion, APIVersions: k.HelmAPIVersions, Load: loader.Load}
	releases, err := run.Generator(foreign.Document{Object: fields, File: k.show(KustomizationIn(dir)), Dir: dir, Root: k.files.rootOf(dir)})
	if err != nil {
		return pipeline.Input{}, err
	}
	input := pipeline.Input{Configs: []*pipeline.Config{releases[0].Standing}, Blind: true}
	return input, k.adjust(input)
}
