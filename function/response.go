package function

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/fn/framework"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/internal/lib/yamlio"
)

// response is what goes back to the host.
type response struct {
	kept     []item
	added    []object.Object
	warnings []error
	// reformatted is set where the host writes the objects anew, so that nobody reads our layout.
	reformatted bool
}

// toWrite returns the added objects. kustomize parses and copies them several times before it expands aliases, and
// half or more of a large CRD repeats itself.
func (r *response) toWrite() []object.Object {
	if !r.reformatted {
		return r.added
	}
	objects := slices.Clone(r.added)
	for i, o := range objects {
		if spec := o.Map("spec"); o.IsCRD() && spec["versions"] != nil {
			objects[i] = o.With(object.Path{"spec", "versions"}, yamlio.Anchored{Value: spec["versions"], Prefix: fmt.Sprintf("crd%d-", i)})
		}
	}
	return objects
}

func (r *response) writeResourceList(out io.Writer, results framework.Results) error {
	text := []byte("apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n")
	if len(r.kept)+len(r.added) == 0 {
		text = append(text[:len(text)-1], " []\n"...)
	}
	if len(r.kept) > 0 {
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, each := range r.kept {
			list.Content = append(list.Content, each.node)
		}
		kept, err := yaml.Marshal(list)
		if err != nil {
			return err
		}
		text = append(text, kept...)
	}
	added, err := object.Items(r.toWrite())
	if err != nil {
		return err
	}
	var tail []byte
	if len(results) > 0 {
		if tail, err = yaml.Marshal(map[string]framework.Results{"results": results}); err != nil {
			return err
		}
	}
	return writeAll(out, text, added, tail)
}

func (r *response) writeStream(out io.Writer) error {
	var kept bytes.Buffer
	for _, each := range r.kept {
		document, err := yaml.Marshal(each.node)
		if err != nil {
			return err
		}
		kept.Write(document)
		kept.WriteString("---\n")
	}
	added, err := object.Stream(r.toWrite())
	if err != nil {
		return err
	}
	return writeAll(out, kept.Bytes(), added)
}

func writeAll(out io.Writer, pieces ...[]byte) error {
	for _, piece := range pieces {
		if _, err := out.Write(piece); err != nil {
			return err
		}
	}
	return nil
}
