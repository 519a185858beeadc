package argocd

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/helminflator/helm-inflator/internal/build"
	"github.com/helminflator/helm-inflator/internal/config"
	"github.com/helminflator/helm-inflator/internal/limits"
	"github.com/helminflator/helm-inflator/internal/text"
)

// Discover returns the file that makes the folder this plugin's, or "". Argo CD asks every plugin about every
// Application, so it fetches nothing, and what it cannot read is simply not ours.
func (s Source) Discover(bounds limits.Limits) string {
	found := s.survey(bounds)
	// Argo CD builds helmCharts itself, unless the Application asks for a plugin.
	if len(found.configFiles) == 0 && s.chosePlugin {
		return found.helmChartsFile
	}
	if len(found.configFiles) == 0 {
		return ""
	}
	return found.configFiles[0]
}

// Announce returns the parameters for the UI.
func (s Source) Announce(bounds limits.Limits) []Announcement {
	releases := s.survey(bounds).releases
	slices.Sort(releases)
	return announcements(slices.Compact(releases))
}

// survey is a walk through the files that a build would read.
type survey struct {
	Source
	bounds limits.Limits
	seen   map[string]bool

	configFiles    []string
	helmChartsFile string
	releases       []string
}

func (s Source) survey(bounds limits.Limits) *survey {
	v := &survey{Source: s, bounds: bounds, seen: map[string]bool{}}
	if build.KustomizationIn(s.Dir) != "" {
		v.visit(s.Dir, ".")
		return v
	}
	files, _ := build.YAMLFilesIn(s.Dir)
	for _, file := range files {
		v.visit(s.Dir, filepath.Base(file))
	}
	return v
}

func (v *survey) visit(dir, entry string) {
	path, err := v.Root.Resolve(dir, entry)
	if err != nil || v.seen[path] {
		return
	}
	v.seen[path] = true
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		v.visitKustomization(path)
	} else if data, err := v.Root.ReadFile(dir, entry); err == nil {
		v.note(path, data)
	}
}

func (v *survey) visitKustomization(dir string) {
	file := build.KustomizationIn(dir)
	data, err := v.Root.ReadFile(dir, file)
	if err == nil {
		data, err = text.Decode(data)
	}
	if err != nil {
		return
	}
	var k types.Kustomization
	_ = yaml.Unmarshal(data, &k) // a faulty field leaves the rest read, and generate reports it
	//nolint:staticcheck // bases is deprecated, but still builds
	for _, entry := range slices.Concat(k.Generators, k.Resources, k.Bases, k.Components, k.Transformers, k.Validators) {
		if strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{") {
			v.note(file, []byte(entry))
		} else {
			v.visit(dir, entry)
		}
	}
	for _, chart := range k.HelmCharts {
		v.helmChartsFile = v.Root.Show(file)
		if chart.ReleaseName != "" {
			v.releases = append(v.releases, chart.ReleaseName)
		}
	}
}

func (v *survey) note(file string, data []byte) {
	if !build.HoldsConfig(data, v.bounds) {
		return
	}
	v.configFiles = append(v.configFiles, v.Root.Show(file))
	documents, _ := config.Documents(data, v.bounds)
	for _, document := range documents {
		o, err := config.FromNode(document)
		if err != nil || !config.DescribesReleases(o) {
			continue
		}
		if parsed, err := config.Parse(o, config.Origin{}); err == nil {
			for _, release := range parsed.Releases {
				v.releases = append(v.releases, release.ReleaseName)
			}
		}
	}
}
