// Package limits states how large and how slow a chart may be, and lets the operator adjust it.
package limits

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Limits bounds the work that one config can cause.
type Limits struct {
	ArchiveBytes    int64 // one download: a packed chart, a values file or a schema
	UnpackedBytes   int64 // one chart with all its subcharts
	IndexBytes      int64 // one repository index or tag list
	OutputBytes     int64
	HeapBytes       int64
	Files           int // in one chart with all its subcharts, or kustomizations that one build reads again
	DependencyDepth int
	Apps            int // that one generator or one repository gives
	YAMLDepth       int
	YAMLAliasNodes  int
	RenderTime      time.Duration
	Stall           time.Duration // how long a server may send nothing
}

// Default returns limits that lie well above what real charts need.
func Default() Limits {
	return Limits{
		ArchiveBytes:    50 * mebibyte,
		UnpackedBytes:   200 * mebibyte,
		IndexBytes:      256 * mebibyte,
		OutputBytes:     100 * mebibyte,
		HeapBytes:       2048 * mebibyte,
		Files:           20_000,
		DependencyDepth: 16,
		Apps:            10_000,
		YAMLDepth:       500,
		YAMLAliasNodes:  1_000_000,
		RenderTime:      45 * time.Second,
		Stall:           15 * time.Second,
	}
}

// Limit names one field of Limits.
type Limit int

// The limits.
const (
	Archive Limit = iota
	Unpacked
	Index
	Output
	Heap
	Files
	DependencyDepth
	Apps
	YAMLDepth
	YAMLAliases
	RenderTime
	Stall
)

// setting ties a limit to its variable and to its field, which is one of size, count and duration.
type setting struct {
	name, variable string
	size           *int64
	count          *int
	duration       *time.Duration
}

const variablePrefix = "HELM_INFLATOR_MAX_"

func (l *Limits) settings() []setting {
	return []setting{
		Archive:         {name: "download size", variable: "ARCHIVE_SIZE", size: &l.ArchiveBytes},
		Unpacked:        {name: "unpacked size", variable: "UNPACKED_SIZE", size: &l.UnpackedBytes},
		Index:           {name: "index size", variable: "INDEX_SIZE", size: &l.IndexBytes},
		Output:          {name: "output size", variable: "OUTPUT_SIZE", size: &l.OutputBytes},
		Heap:            {name: "memory", variable: "HEAP", size: &l.HeapBytes},
		Files:           {name: "file count", variable: "FILES", count: &l.Files},
		DependencyDepth: {name: "dependency depth", variable: "DEPENDENCY_DEPTH", count: &l.DependencyDepth},
		Apps:            {name: "app count", variable: "APPS", count: &l.Apps},
		YAMLDepth:       {name: "YAML nesting", variable: "YAML_DEPTH", count: &l.YAMLDepth},
		YAMLAliases:     {name: "YAML alias expansion", variable: "YAML_ALIAS_NODES", count: &l.YAMLAliasNodes},
		RenderTime:      {name: "render time", variable: "RENDER_TIME", duration: &l.RenderTime},
		Stall:           {name: "stall time", variable: "STALL", duration: &l.Stall},
	}
}

// Variables returns the names of the variables that FromEnv reads.
func Variables() []string {
	var names []string
	for _, s := range new(Limits).settings() {
		names = append(names, variablePrefix+s.variable)
	}
	return names
}

// FromEnv returns the defaults, changed by a container's memory limit and by the HELM_INFLATOR_MAX_* variables.
// It reports every bad value.
func FromEnv(getenv func(string) string) (Limits, error) {
	limits := Default()
	limits.HeapBytes = heapWithin(limits.HeapBytes, containerMemory())
	var faults []error
	for _, s := range limits.settings() {
		if value := strings.TrimSpace(getenv(variablePrefix + s.variable)); value != "" {
			if err := s.parse(value); err != nil {
				faults = append(faults, fmt.Errorf("%s%s: %q %w", variablePrefix, s.variable, value, err))
			}
		}
	}
	return limits, errors.Join(faults...)
}

func (s setting) parse(value string) (err error) {
	switch {
	case s.size != nil:
		*s.size, err = ParseSize(value)
	case s.count != nil:
		if *s.count, err = strconv.Atoi(value); err != nil || *s.count <= 0 {
			err = errors.New("is not a whole number above 0")
		}
	default:
		*s.duration, err = ParseDuration(value)
	}
	return err
}

func (s setting) String() string {
	switch {
	case s.size != nil:
		return FormatSize(*s.size)
	case s.count != nil:
		return strconv.Itoa(*s.count)
	}
	return s.duration.String()
}

// Error says that something went past a limit.
type Error struct {
	Limit    Limit
	What     string // the thing that is too large or too slow
	Name     string // of the limit, in words
	Value    string
	Variable string // raises the limit
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s is past the %s limit of %s: set %s to raise it", e.What, e.Name, e.Value, e.Variable)
}

// Exceeded returns the *Error for what, a noun phrase such as "the archive", having gone past a limit.
func (l Limits) Exceeded(which Limit, what string) error {
	s := l.settings()[which]
	return &Error{Limit: which, What: what, Name: s.name, Value: s.String(), Variable: variablePrefix + s.variable}
}
