package inflate

// defaults is a position in the default values of a chart and its subcharts.
type defaults struct {
	// candidates are the values at this position, a parent's before its subcharts'.
	candidates []any
	// chart is set where the position is the top of a chart's values.
	chart *outline
}

func (o *outline) defaults() defaults { return defaults{[]any{o.values}, o} }

func (d defaults) value() any {
	for _, candidate := range d.candidates {
		if candidate != nil {
			return candidate
		}
	}
	return nil
}

func (d defaults) child(key string) defaults {
	var below defaults
	for _, candidate := range d.candidates {
		if values, isMap := candidate.(map[string]any); isMap {
			below.candidates = append(below.candidates, values[key])
		}
	}
	if d.chart == nil {
		return below
	}
	if key == "global" {
		for _, subchart := range d.chart.subcharts {
			below.candidates = append(below.candidates, subchart.defaults().child(key).candidates...)
		}
		return below
	}
	for _, dependency := range d.chart.dependencies {
		if dependency.alias == key {
			key = dependency.name
			break
		}
	}
	if below.chart = d.chart.subchart(key); below.chart != nil {
		below.candidates = append(below.candidates, below.chart.values)
	}
	return below
}
