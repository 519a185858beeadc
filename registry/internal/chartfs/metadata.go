package chartfs

import (
	"errors"
	"fmt"

	"sigs.k8s.io/yaml"
)

// Metadata is what fetching needs to know of a Chart.yaml.
type Metadata struct {
	Name         string       `json:"name"`
	Version      string       `json:"version"`
	AppVersion   string       `json:"appVersion"`
	Deprecated   bool         `json:"deprecated"`
	Dependencies []Dependency `json:"dependencies"`
}

// Dependency is one entry of `dependencies`, in Chart.yaml or Chart.lock.
type Dependency struct {
	Name       string `json:"name"`
	Version    string `json:"version"`
	Repository string `json:"repository"`
}

// ReadMetadata reads Chart.yaml, and the requirements.yaml in which older charts list their dependencies.
func ReadMetadata(files []File) (Metadata, error) {
	if _, found := Find(files, "Chart.yaml"); !found {
		return Metadata{}, errors.New("the chart has no Chart.yaml")
	}
	return decode(files, "Chart.yaml", "requirements.yaml")
}

// ReadLocked returns the dependencies that Chart.lock or requirements.lock records.
func ReadLocked(files []File) ([]Dependency, error) {
	lock, err := decode(files, "Chart.lock", "requirements.lock")
	return lock.Dependencies, err
}

func decode(files []File, names ...string) (Metadata, error) {
	var metadata Metadata
	for _, name := range names {
		if data, found := Find(files, name); found {
			if err := yaml.Unmarshal(data, &metadata); err != nil {
				return Metadata{}, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return metadata, nil
}
