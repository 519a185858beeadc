// Package schema says what an API server would refuse of an object, with no cluster. Custom resources and CRDs go through
// the server's own libraries. Built-in kinds are decoded into the types of k8s.io/api, and then put to rules that follow
// the server's, whose own code cannot be imported. It knows objects, not charts: command/validate says where they are from.
package schema

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/helminflator/helm-inflator/internal/kube/apis"
	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/internal/lib/diag/suggest"
)

// The names of findings.
const (
	UnknownField = "unknown-field"
	WrongType    = "wrong-type"
	MissingField = "missing-field"
	InvalidValue = "invalid-value"
	Rule         = "rule"
	UnservedAPI  = "unserved-api"
	UnknownKind  = "unknown-kind"
)

// Finding is one reason to refuse an object. It never holds a Secret's data.
type Finding struct {
	Name    string `json:"name"`
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
	// Warning is set where the server may take the object all the same.
	Warning bool `json:"warning,omitempty"`
}

// Cluster is where an object goes, and how.
type Cluster struct {
	// Minor is that of the version of Kubernetes 1.
	Minor int
	// APIs are served beside the default ones, as group/version or group/version/Kind.
	APIs []string
	// ServerSide is set where the object is applied by server-side apply.
	ServerSide bool
}

// Set holds the CRDs of a cluster. It is safe for concurrent use, and compiles a CRD when an object first needs it.
type Set struct {
	definitions map[runtimeschema.GroupKind]*definition
	checked     sync.Map // verdict by the address of an object
}

type verdict struct {
	cluster  Cluster
	findings []Finding
}

// NewSet takes the CRDs among objects. Of two for one kind, the later counts.
func NewSet(objects []object.Object) *Set { return new(Set).With(objects) }

// With returns a Set with more CRDs, or s if it has them all. It shares what s has compiled.
func (s *Set) With(objects []object.Object) *Set {
	last := map[runtimeschema.GroupKind]object.Object{}
	for _, o := range objects {
		if o.IsCRD() {
			last[definedKind(o)] = o
		}
	}
	maps.DeleteFunc(last, func(kind runtimeschema.GroupKind, crd object.Object) bool {
		return s.definitions[kind] != nil && s.definitions[kind].is(crd)
	})
	if len(last) == 0 {
		return s
	}
	more := &Set{definitions: make(map[runtimeschema.GroupKind]*definition, len(s.definitions)+len(last))}
	maps.Copy(more.definitions, s.definitions)
	for kind, crd := range last {
		more.definitions[kind] = newDefinition(crd)
	}
	return more
}

func definedKind(crd object.Object) runtimeschema.GroupKind {
	return runtimeschema.GroupKind{Group: crd.Text("spec", "group"), Kind: crd.Text("spec", "names", "kind")}
}

func kindOf(o object.Object) runtimeschema.GroupVersionKind {
	return runtimeschema.FromAPIVersionAndKind(o.APIVersion(), o.Kind())
}

// Check returns why the cluster would refuse to create an object. The variants of a fleet share most objects, so s
// remembers the answer: neither it nor o may change afterwards.
func (s *Set) Check(o object.Object, cluster Cluster) []Finding {
	address := reflect.ValueOf(o).UnsafePointer()
	stored, _ := s.checked.Load(address)
	if earlier, found := stored.(verdict); found && earlier.cluster.equal(cluster) {
		return earlier.findings
	}
	findings := s.check(o, cluster)
	s.checked.Store(address, verdict{cluster, findings})
	return findings
}

func (s *Set) check(o object.Object, cluster Cluster) []Finding {
	top := newCheck(o, cluster)
	kind := kindOf(o)
	_, isBuiltIn := apis.Find(kind.Group, kind.Kind)
	switch d := s.definitions[kind.GroupKind()]; {
	case o.APIVersion() == "" || o.Kind() == "":
		top.child("apiVersion").text(o["apiVersion"])
		top.child("kind").text(o["kind"])
	case isBuiltIn:
		if top.served(kind) {
			s.checkBuiltIn(top, o, kind)
		}
	case d != nil:
		d.check(top, o, nil)
	default:
		s.checkUnknown(top, o, kind)
	}
	return top.findings()
}

// text requires an unstructured value to be text.
func (f place) text(value any) {
	if text, isText := value.(string); isText || value == nil {
		f.required(text != "")
	} else {
		f.wrongType(value, "text")
	}
}

func (s *Set) checkBuiltIn(top place, o object.Object, kind runtimeschema.GroupVersionKind) {
	goType, known := scheme.Scheme.AllKnownTypes()[kind]
	switch kind {
	case apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"):
		d := s.definitions[definedKind(o)]
		if d == nil || !d.is(o) {
			d = newDefinition(o)
		}
		d.checkItself(top)
		return
	case runtimeschema.GroupVersionKind{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"}:
		goType, known = reflect.TypeFor[apiService](), true
	}
	if !known {
		top.warn(UnknownKind, "no schema is known for this old version of the API, so only its metadata is checked")
		top.metadata(o, nameRule(kind.GroupKind(), top.cluster.Minor), false)
		return
	}
	typed := reflect.New(goType).Elem()
	top.decode(map[string]any(o), typed)
	api, _ := apis.Find(kind.Group, kind.Kind)
	top.metadata(o, nameRule(kind.GroupKind(), top.cluster.Minor), api.Namespaced)
	top.applyRules(typed)
}

// served reports a built-in API that the cluster lacks.
func (f place) served(kind runtimeschema.GroupVersionKind) bool {
	apiVersion, minor := kind.GroupVersion().String(), f.cluster.Minor
	var others []string
	for _, api := range apis.Served(minor) {
		if api.Kind == kind.Kind && api.Group == kind.Group {
			others = append(others, api.APIVersion())
		}
	}
	if slices.Contains(others, apiVersion) || f.cluster.lists(kind) {
		return true
	}
	message := fmt.Sprintf("Kubernetes 1.%d does not serve %s %s", minor, apiVersion, kind.Kind)
	since, replacement, removed := apis.Removed(minor, apiVersion, kind.Kind)
	switch {
	case removed && replacement != "":
		message += fmt.Sprintf(", which 1.%d removed: use %s", since, replacement)
	case removed:
		message += fmt.Sprintf(", which 1.%d removed", since)
	case others != nil:
		message += ": use " + others[0]
	default:
		message += " by default: set kubeVersion, or add it to apiVersions if the cluster has it"
	}
	f.child("apiVersion").add(UnservedAPI, message)
	return false
}

func (c Cluster) equal(other Cluster) bool {
	return c.Minor == other.Minor && c.ServerSide == other.ServerSide && slices.Equal(c.APIs, other.APIs)
}

func (c Cluster) lists(kind runtimeschema.GroupVersionKind) bool {
	apiVersion := kind.GroupVersion().String()
	return slices.Contains(c.APIs, apiVersion) || slices.Contains(c.APIs, apiVersion+"/"+kind.Kind)
}

func (s *Set) checkUnknown(top place, o object.Object, kind runtimeschema.GroupVersionKind) {
	var siblings []string
	for _, api := range apis.Served(top.cluster.Minor) {
		if api.Group == kind.Group {
			siblings = append(siblings, api.Kind)
		}
	}
	// The group of a CRD has a dot. Few share one with built-in kinds, so a kind that is nearly one of those is misspelt.
	hint := suggest.Hint(o.Kind(), siblings)
	if (!strings.Contains(kind.Group, ".") || hint != "") && !top.cluster.lists(kind) && top.cluster.Minor <= apis.NewestMinor {
		for _, api := range apis.Served(top.cluster.Minor) {
			if api.Kind == o.Kind() {
				hint = ": use " + api.APIVersion()
			}
		}
		top.add(UnservedAPI, fmt.Sprintf("Kubernetes has no %s %s%s", o.APIVersion(), o.Kind(), hint))
		return
	}
	for other := range s.definitions {
		if other.Group == kind.Group {
			siblings = append(siblings, other.Kind)
		}
	}
	top.warn(UnknownKind, fmt.Sprintf("no schema is known for %s %s, so only its metadata is checked: name its CRD with --schemas%s",
		o.APIVersion(), o.Kind(), suggest.Hint(o.Kind(), siblings)))
	top.metadata(o, pathSegment, false)
}
