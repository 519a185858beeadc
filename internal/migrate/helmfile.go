package migrate

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/helminflator/helm-inflator/internal/diag"
	"github.com/helminflator/helm-inflator/internal/foreign"
)

// convertHelmfile writes one config beside the helmfile, which stays until its releases are handed over.
func (m *migration) convertHelmfile(f *file) error {
	name, dir := filepath.Base(f.path), filepath.Dir(f.path)
	if err := foreign.CheckPlainHelmfile(name, f.text); err != nil || f.broken != nil {
		return cmp.Or(err, f.broken)
	}
	if len(f.nodes) != 1 || f.objects[0] == nil {
		return diag.Place{}.Errorf("must be one YAML document with a map in it: merge its parts, as `helmfile build` does")
	}
	heading := "# Converted from " + name + ".\n"
	if earlier, err := m.root.ReadFile(dir, configFile); err == nil && strings.HasPrefix(string(earlier), heading) {
		m.note(f, "", "is already converted to "+configFile+": delete that to convert it again")
		return nil
	}
	helmfile, err := foreign.ReadHelmfile(m.document(f, 0, dir))
	if err != nil {
		return err
	}
	m.drop(f, "", helmfile.Dropped)
	m.note(f, "", helmfile.Notes...)
	var all []*converted
	var faults []error
	for i, release := range helmfile.Releases {
		c, err := m.adopt(release, f, helmfile.Nodes[i])
		all, faults = append(all, c), append(faults, err)
	}
	if err := diag.Join(faults...); err != nil || all == nil {
		return err
	}
	configs := m.create(dir, configFile)
	configs.text = heading + inflator("releases", nil, releasesSpec(all, f.nodes[0]))
	m.checks = append(m.checks, check{files: []string{configs.path}, releases: all})
	m.note(f, "", "is left in place. Never run helmfile destroy, or set installed: false, for a release that has moved: "+guide)
	return nil
}

const guide = "docs/migrate.md has the safe steps"
