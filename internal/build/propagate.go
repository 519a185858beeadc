package build

import (
	"cmp"

	"github.com/helminflator/helm-inflator/api"
	"github.com/helminflator/helm-inflator/internal/placement/propagate"
)

// Output returns the fleet as one build: for a system, if to or a Propagation names one, and else with marks.
func (f *Fleet) Output(to api.System) (*Result, error) {
	var config api.Propagation
	if f.Propagation != nil {
		config = f.Propagation.Propagation
	}
	if config.To = cmp.Or(to, config.To); config.To == "" {
		return f.Marked()
	}
	objects, warnings, err := propagate.Run(&config, f.Inventory, f.Builds())
	if err != nil {
		return nil, err
	}
	result := f.Joined(objects)
	result.Warnings, result.System = append(result.Warnings, warnings...), config.To
	return result, nil
}
