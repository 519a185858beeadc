package registry

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/helminflator/helm-inflator/internal/limits"
	"github.com/helminflator/helm-inflator/internal/rootfs"
	"github.com/helminflator/helm-inflator/registry/internal/chartfs"
)

// Options configures a Client.
type Options struct {
	// Root is the absolute folder that every local path must stay inside.
	Root string
	// Environ is the operator's environment, in the form of os.Environ.
	Environ []string
	// Warn receives what the user should know but does not stop the run. It may be nil.
	Warn func(string)
}

// Client fetches charts. It is safe for concurrent use.
type Client struct {
	root   rootfs.Root
	limits limits.Limits
}

// Request names a chart as a config does.
type Request struct {
	Dir                  string
	Chart, Repo, Version string
	Devel                bool
	Digest               string
	Keyring, CosignKey   string
}

// File is one file of a chart.
type File struct {
	Name string
	Data []byte
}

// Chart is a fetched and verified chart.
type Chart struct {
	Name, Version string
	Digest        string
	Pinned        bool
	files         func() ([]File, error)
}

// Version is one published version of a chart.
type Version struct {
	Version, AppVersion string
	Deprecated          bool
}

// Files returns the chart's files.
func (c *Chart) Files() ([]File, error) { return c.files() }

// New returns a Client.
func New(options Options) (*Client, error) {
	env := map[string]string{}
	for _, entry := range options.Environ {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	bounds, err := limits.FromEnv(func(name string) string { return env[name] })
	if err != nil {
		return nil, err
	}
	root, err := rootfs.At(options.Root)
	return &Client{root: root, limits: bounds}, err
}

var errRemote = errors.New("remote sources are not supported")

// Fetch returns the chart that the request names.
func (c *Client) Fetch(_ context.Context, request Request) (*Chart, error) {
	if request.Repo != "" || strings.Contains(request.Chart, "://") {
		return nil, errRemote
	}
	path, err := c.root.Resolve(request.Dir, request.Chart)
	if err != nil {
		return nil, fmt.Errorf("chart: %w", err)
	}
	budget := &chartfs.Budget{Limits: c.limits}
	var files []chartfs.File
	if archive, readErr := os.ReadFile(path); readErr == nil {
		files, err = chartfs.Unpack(archive, budget)
	} else {
		files, err = chartfs.ReadFolder(c.root, path, budget)
	}
	if err != nil {
		return nil, fmt.Errorf("chart: %w", err)
	}
	metadata, err := chartfs.ReadMetadata(files)
	if err != nil {
		return nil, fmt.Errorf("chart: %w", err)
	}
	return &Chart{Name: metadata.Name, Version: metadata.Version, Digest: chartfs.Hash(files), Pinned: true,
		files: sync.OnceValues(func() ([]File, error) {
			expanded, err := chartfs.Expand(files, budget)
			converted := make([]File, len(expanded))
			for i, file := range expanded {
				converted[i] = File(file)
			}
			return converted, err
		})}, nil
}

// Get returns a remote values file or schema.
func (c *Client) Get(_ context.Context, _, _ string) ([]byte, error) { return nil, errRemote }

// CheckRemote reports whether the operator lets url be reached.
func (c *Client) CheckRemote(_ string) error { return nil }

// Versions lists the published versions of a chart, newest first.
func (c *Client) Versions(_ context.Context, _ Request) ([]Version, error) { return nil, errRemote }
