package pipeline

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/helminflator/helm-inflator/inflate"
	"github.com/helminflator/helm-inflator/internal/kube"
	"github.com/helminflator/helm-inflator/internal/marks"
	"github.com/helminflator/helm-inflator/internal/object"
)

// shelf is objects that lookup can find.
type shelf struct {
	// byName has no namespace in its keys, and holds all objects of a kind under the empty name.
	byName map[object.ID][]object.Object
	kinds  object.Kinds
}

// shelve puts off the work until a chart calls lookup.
func shelve(objects []object.Object) func() *shelf {
	return sync.OnceValue(func() *shelf {
		s := &shelf{byName: map[object.ID][]object.Object{}}
		s.kinds.Learn(objects)
		for _, o := range objects {
			all, one := object.ID{Group: o.Group(), Kind: o.Kind()}, object.ID{Group: o.Group(), Kind: o.Kind(), Name: o.Name()}
			if o.Name() != "" {
				s.byName[all], s.byName[one] = append(s.byName[all], o), append(s.byName[one], o)
			}
		}
		return s
	})
}

// cluster answers one release's lookups, as if the shelves had been applied in order, with the release's namespace as the default.
type cluster struct {
	shelves   []func() *shelf
	namespace string
}

// clusterFor lets a release's lookupFiles win over the items, and those over the previous output.
func (b *batch) clusterFor(r *Release, files []object.Object) inflate.Cluster {
	if r.Config.Dialect.Clusterless {
		return nil
	}
	r.given = cluster{[]func() *shelf{b.items, shelve(files)}, cmp.Or(r.Spec.Namespace, "default")}
	return cluster{slices.Insert(slices.Clone(r.given.shelves), 0, b.previous), r.given.namespace}
}

// Find implements inflate.Cluster.
func (c cluster) Find(query inflate.Query) []object.Object {
	wanted := object.Object{"apiVersion": query.APIVersion}
	key := object.ID{Group: wanted.Group(), Kind: query.Kind, Name: query.Name}
	namespaced, known := c.scope(key.Group, key.Kind)
	found := map[string]object.Object{}
	for _, shelf := range c.shelves {
		for _, o := range shelf().byName[key] {
			namespace := cmp.Or(o.Namespace(), c.namespace)
			switch {
			case !namespaced, !known && o.Namespace() == "" && query.Namespace == "":
				namespace = ""
			case namespace != query.Namespace && (query.Namespace != "" || query.Name != ""):
				continue
			}
			found[namespace+"/"+o.Name()] = asStored(o, namespace)
		}
	}
	var sorted []object.Object
	for _, name := range slices.Sorted(maps.Keys(found)) {
		sorted = append(sorted, found[name])
	}
	return sorted
}

func (c cluster) scope(group, kind string) (namespaced, known bool) {
	for _, shelf := range c.shelves {
		if api, found := shelf().kinds.Find(group, kind); found {
			return api.Namespaced, true
		}
	}
	return !kube.WellKnownClusterScoped(group, kind), false
}

// asStored returns an object as an API server would give it back, as far as charts rely on that.
func asStored(written object.Object, namespace string) object.Object {
	o := written.WithoutBookkeeping()
	o.DeleteAnnotations(func(key string) bool { return strings.HasPrefix(key, marks.Prefix) })
	if delete(o.Map("metadata"), "namespace"); namespace != "" {
		o.Set(namespace, "metadata", "namespace")
	}
	if !o.Is("", "Secret") {
		return o
	}
	o["type"] = cmp.Or(o.Text("type"), "Opaque")
	data := map[string]any{}
	maps.Copy(data, o.Map("data"))
	for key, value := range o.Map("stringData") {
		data[key] = base64.StdEncoding.EncodeToString(fmt.Append(nil, cmp.Or(value, any(""))))
	}
	delete(o, "stringData")
	if delete(o, "data"); len(data) > 0 {
		o["data"] = data
	}
	return o
}
