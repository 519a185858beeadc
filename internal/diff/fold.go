package diff

import (
	"slices"
	"strconv"
	"strings"

	"github.com/helminflator/helm-inflator/internal/object"
)

// isRandom reports whether both values are what their charts drew by chance. It goes by the values, because a patch
// may have moved the field, or given it a value of its own.
func (c *comparison) isRandom(at place, before, after any) bool {
	return before != nil && after != nil && c.old.drew(at, before) && c.new.drew(at, after)
}

func (l located) drew(at place, value any) bool {
	if l.Release == nil || len(at.keys) == 0 {
		return false
	}
	for _, path := range l.Release.Random[l.Source.ID] {
		keys := slices.DeleteFunc(slices.Clone(path), func(step string) bool {
			_, err := strconv.Atoi(step)
			return err == nil && !slices.Contains(at.keys, step)
		})
		if !slices.Equal(keys, at.keys) {
			continue
		}
		if slices.Equal(keys, []string{"metadata", "name"}) { // kustomize may have added to it
			return true
		}
		for _, o := range l.Release.Objects {
			if o.ID() == l.Source.ID && object.EqualValues(valueAt(map[string]any(o), path), value) {
				return true
			}
		}
	}
	return false
}

func valueAt(value any, path object.Path) any {
	for _, step := range path {
		fields, _ := value.(map[string]any)
		items, _ := value.([]any)
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(items) {
			value = items[i]
		} else {
			value = fields[step]
		}
	}
	return value
}

// isVersionLabel reports whether a label only follows the version of the chart. One in a selector does more.
func (c *comparison) isVersionLabel(at place, before, after string) bool {
	n := len(at.keys)
	if n < 3 || at.keys[n-3] != "metadata" || at.keys[n-2] != "labels" || c.old.Release == nil || c.new.Release == nil {
		return false
	}
	// Here it may be the very thing that the server will refuse.
	if c.hasDanger && (at.keys[1] == "volumeClaimTemplates" || at.keys[1] == "template" && c.new.Kind() == "Job") {
		return false
	}
	oldChart, newChart := c.old.Release.Chart, c.new.Release.Chart
	if key := at.keys[n-1]; key == "helm.sh/chart" || key == "app.kubernetes.io/version" {
		return oldChart.Digest != newChart.Digest
	}
	inLabel := strings.NewReplacer("+", "_")
	return strings.HasSuffix(before, inLabel.Replace(oldChart.Version)) && strings.HasSuffix(after, inLabel.Replace(newChart.Version)) && oldChart.Version != newChart.Version
}
