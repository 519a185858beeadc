// Package kustomize runs the embedded kustomize for package build, with our configs as plugins in the same process.
// It alone imports krusty and reaches into kustomize's internals.
//
// kustomize reads every file through fileSystem, which rewrites each kustomization (rewrite.go): builtin plugins stand
// in for our configs (standin.go), and hook.go wraps those builtins. kustomize's list of resources takes quadratic
// time, so objects travel past it in bundles (bundle.go), and finish.go does its last steps with indexes.
package kustomize

import (
	"context"
	"fmt"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/helminflator/helm-inflator/internal/config"
	"github.com/helminflator/helm-inflator/internal/config/discover"
	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/internal/lib/diag"
	"github.com/helminflator/helm-inflator/internal/lib/limits"
	"github.com/helminflator/helm-inflator/internal/lib/rootfs"
	"github.com/helminflator/helm-inflator/internal/release"
	"github.com/helminflator/helm-inflator/registry"
)

// Options are the settings of one build. build.Builder describes those that it has too.
type Options struct {
	Root rootfs.Root
	// Confined is set when the root was chosen, by the operator or by a git checkout, and is not just the working folder.
	Confined bool
	Files    rootfs.Files
	Limits   limits.Limits

	EnableExec, LoadAnywhere, NoRemote bool
	HelmKubeVersion                    string
	HelmAPIVersions                    []string

	// Memo, if set, carries finished objects from one build to the next of the same files.
	Memo *Memo
}

// Host is what a build asks of its caller.
type Host struct {
	// Adjust may change configs before they are inflated. It sees each once.
	Adjust func(release.Input) error
	// Inflate is called from several goroutines at once.
	Inflate func(release.Input) (*release.Output, error)
	// Prepare may replace an output before kustomize sees it. It is called in the order of the build.
	Prepare func(*release.Output) *release.Output
	// NoteLast takes a config that runs after the build.
	NoteLast func(object.Object, config.Origin) error
	// Show names a file for a message.
	Show func(path string) string
	// Client fetches remote bases, or says whether kustomize may.
	Client func() (*registry.Client, error)
}

// Result is a finished build.
type Result struct {
	// Objects have their own metadata. What lies deeper may be shared between builds.
	Objects []object.Object
	// Outputs are what went into the build, in order.
	Outputs []*release.Output
	// Sources tells, by final identity, where the objects that came from a chart came from.
	Sources  map[object.ID]Source
	Warnings []error
}

// Source is the release that made an object, and the object's identity before kustomize changed it.
type Source struct {
	Release *release.Release
	ID      object.ID
}

// kustomizer is one run of kustomize.
type kustomizer struct {
	Options
	Host
	ctx  context.Context // kustomize calls back without one
	jobs map[jobKey]job

	files *fileSystem
	// top is the first kustomization, as it was written.
	top   *types.Kustomization
	calls []call
	// repeats counts the kustomizations that have been read, less one for each that the lookahead found.
	repeats int
	// bundles are by the name of their placeholder. The map is nil where the build must do without them.
	bundles map[string]*bundle
	// withheld are the versions of CRDs, by the name that kustomize has for each.
	withheld map[string]any
	// needsStockFinish is set once a kustomization has a field that only kustomize's own last steps know.
	needsStockFinish bool
	hasOpenAPI       bool
	remotes          remotes
	reuse            reuse
	series           series

	// sources is indexed by the sourceMark.
	sources []handedOver
	renames []*renames
	result  Result
	// failure is our own first error, which kustomize would bury in its own words or swallow.
	failure error
}

// Build builds the kustomization of an absolute, resolved folder, or a remote one.
func Build(ctx context.Context, target string, options Options, host Host) (*Result, error) {
	jobs := map[jobKey]job{}
	attempt := func(reuse reuse) (*Result, error) {
		k := &kustomizer{Options: options, Host: host, ctx: ctx, jobs: jobs, reuse: reuse, result: Result{Sources: map[object.ID]Source{}}}
		k.files = &fileSystem{FileSystem: filesys.MakeFsOnDisk(), kustomizer: k, virtual: map[string][]byte{}}
		defer k.remotes.remove()
		if err := k.build(target); err != nil {
			return nil, err
		}
		return &k.result, nil
	}
	if options.Memo.canSkip() {
		if result, err := attempt(reuse{skipping: true}); err == nil {
			return result, nil
		} // only a whole build can tell whether the error is real
	}
	return attempt(reuse{})
}

func (k *kustomizer) build(target string) (err error) {
	if IsRemote(target) {
		if target, err = k.localize("", target); err != nil {
			return err
		}
	} else {
		ahead := k.lookAhead(target)
		k.repeats = -len(ahead.sizes)
		if err := k.checkRepeats(k.repeats + ahead.total); err != nil {
			return diag.Place{File: k.Show(discover.KustomizationIn(target))}.Wrap(err)
		}
		if !ahead.edits {
			if done, err := k.buildUnedited(ahead.started); done {
				return err
			}
		}
	}
	defer k.activate()()
	defer func() {
		if cause := recover(); cause != nil { // kustomize panics on some input, such as a name with a comma
			err = fmt.Errorf("kustomize cannot build %s: %v", k.Show(target), cause)
		}
	}()
	resources, err := krusty.MakeKustomizer(k.options()).Run(k.files, target)
	switch {
	case err != nil && k.failure != nil:
		return k.failure
	case types.IsErrOnlyBuiltinPluginsAllowed(err):
		return fmt.Errorf("%w: a function or plugin that is not helm-inflator's runs only with --enable-exec", err)
	case err != nil:
		return k.withoutSecrets(err)
	case k.finishesItself():
		return nil
	}
	return k.collectStock(resources.Resources())
}

// checkRepeats bounds bases that branch and rejoin: kustomize builds a base once for each path to it.
func (k *kustomizer) checkRepeats(count int) error {
	if count > k.Limits.Files {
		return k.Limits.Exceeded(limits.Files, "the number of times that bases are included again")
	}
	return nil
}

func (k *kustomizer) options() *krusty.Options {
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified // as the kustomize command sorts
	if k.LoadAnywhere {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	if k.EnableExec {
		options.PluginConfig = types.MakePluginConfig(types.PluginRestrictionsNone, types.BploUseStaticallyLinked)
		options.PluginConfig.FnpLoadingOptions.EnableExec = true
	}
	return options
}

// fail notes an error on its way back through kustomize.
func (k *kustomizer) fail(err error) error {
	if k.failure == nil {
		k.failure = err
	}
	return err
}
