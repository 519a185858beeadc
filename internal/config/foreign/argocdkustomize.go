package foreign

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/pkg/util"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/helminflator/helm-inflator/internal/lib/limits"
	"github.com/helminflator/helm-inflator/internal/lib/text"
)

// HelmCluster returns what an opened kustomize source tells helmCharts of the cluster.
func (s *Source) HelmCluster() (kubeVersion string, apiVersions []string) {
	return s.f.text("kustomize.kubeVersion"), s.f.texts("kustomize.apiVersions")
}

// Kustomization returns the content of the source's kustomization, after the calls of kustomize edit that Argo CD
// makes. It is nil where there are none.
func (s *Source) Kustomization(file string) ([]byte, error) {
	f := s.f
	if f.skip("kustomize.version"); isBlank(f.rest["kustomize"]) {
		return nil, f.err()
	}
	var k types.Kustomization
	data, err := s.Checkout.Root.ReadFile(s.Dir, file)
	if err == nil {
		data, err = text.Decode(data)
	}
	if err == nil {
		err = limits.Default().CheckAliases(string(data))
	}
	if err == nil {
		err = k.Unmarshal(data)
	}
	if err != nil {
		return nil, s.Place().Errorf("%s: %w", s.Checkout.Root.Show(file), err)
	}
	k.FixKustomization()
	k.NamePrefix, k.NameSuffix = cmp.Or(f.text("kustomize.namePrefix"), k.NamePrefix), cmp.Or(f.text("kustomize.nameSuffix"), k.NameSuffix)
	k.Namespace = cmp.Or(f.text("kustomize.namespace"), k.Namespace)
	s.setImages(&k)
	s.setReplicas(&k)
	s.addLabels(&k)
	k.CommonAnnotations = s.withPairs(k.CommonAnnotations, "Annotations", f.flag("kustomize.commonAnnotationsEnvsubst"))
	var patches []types.Patch
	if written, _ := json.Marshal(f.take("kustomize.patches")); json.Unmarshal(written, &patches) != nil { // it came from YAML
		f.fail("kustomize.patches", "must be a list, each item with a patch as text or a path, and with a target or none")
	}
	k.Patches = append(k.Patches, patches...)
	mayMiss := f.flag("kustomize.ignoreMissingComponents")
	for _, component := range f.texts("kustomize.components") {
		if !slices.Contains(k.Components, component) && (!mayMiss || s.holds(component)) {
			k.Components = append(k.Components, component)
		}
	}
	if err := f.err(); err != nil {
		return nil, err
	}
	return yaml.Marshal(k)
}

// setImages reads [name=]newName[:tag][@digest], in which * keeps what the kustomization has.
func (s *Source) setImages(k *types.Kustomization) {
	written, all := map[string]types.Image{}, map[string]types.Image{}
	for _, image := range k.Images {
		written[image.Name], all[image.Name] = image, image
	}
	images := s.f.texts("kustomize.images")
	for _, argument := range images {
		argument = s.expand(argument)
		name, reference, renames := strings.Cut(argument, "=")
		if !renames {
			reference = argument
		}
		image := types.Image{Name: name}
		if image.NewName, image.NewTag, image.Digest = util.SplitImageName(reference); image.NewName == argument {
			s.f.fail("kustomize.images", "%s changes nothing, which kustomize refuses: add a tag, or write old=new", argument)
		}
		if !renames {
			image.Name, image.NewName = image.NewName, ""
		}
		earlier := written[image.Name]
		for part, kept := range map[*string]string{&image.NewName: earlier.NewName, &image.NewTag: earlier.NewTag, &image.Digest: earlier.Digest} {
			if *part == "*" {
				*part = kept
			}
		}
		all[image.Name] = image
	}
	if len(images) > 0 {
		k.Images = slices.SortedFunc(maps.Values(all), func(a, b types.Image) int { return strings.Compare(a.Name, b.Name) })
	}
}

func (s *Source) setReplicas(k *types.Kustomization) {
	for _, each := range s.f.each("kustomize.replicas") {
		replica := types.Replica{Name: each.text("name"), Count: int64(typed(each, "count", 0))}
		k.Replicas = append(slices.DeleteFunc(k.Replicas, func(other types.Replica) bool { return other.Name == replica.Name }), replica)
	}
}

//nolint:staticcheck // kustomize edit still writes commonLabels
func (s *Source) addLabels(k *types.Kustomization) {
	if !s.f.has("kustomize.commonLabels") {
		return
	}
	inTemplates := s.f.flag("kustomize.labelIncludeTemplates")
	if !s.f.flag("kustomize.labelWithoutSelector") {
		if k.CommonLabels = s.withPairs(k.CommonLabels, "Labels", true); inTemplates {
			s.f.fail("kustomize.labelIncludeTemplates", "needs labelWithoutSelector: set that, or remove this")
		}
		return
	}
	i := slices.IndexFunc(k.Labels, func(label types.Label) bool { return !label.IncludeSelectors && label.IncludeTemplates == inTemplates })
	if i < 0 {
		i, k.Labels = len(k.Labels), append(k.Labels, types.Label{IncludeTemplates: inTemplates})
	}
	k.Labels[i].Pairs = s.withPairs(k.Labels[i].Pairs, "Labels", true)
}

// withPairs adds commonLabels or commonAnnotations to those of the kustomization.
func (s *Source) withPairs(pairs map[string]string, kind string, expands bool) map[string]string {
	field, force := "kustomize.common"+kind, s.f.flag("kustomize.forceCommon"+kind)
	added := typed[map[string]string](s.f, field, nil)
	for _, key := range slices.Sorted(maps.Keys(added)) {
		if _, has := pairs[key]; has && !force {
			s.f.fail(field, "%s is also in the kustomization, which kustomize refuses: remove one, or set forceCommon%s", key, kind)
		}
		if expands {
			added[key] = s.expand(added[key])
		}
		if value := added[key]; len(value) > 1 && value[0] == '"' && value[len(value)-1] == '"' {
			added[key] = value[1 : len(value)-1]
		}
	}
	all := map[string]string{}
	maps.Copy(all, pairs)
	maps.Copy(all, added)
	return all
}
