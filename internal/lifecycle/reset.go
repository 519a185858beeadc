package lifecycle

import (
	"strings"

	"github.com/helminflator/helm-inflator/internal/object"
)

// Reset takes the order off objects that Annotate has seen in an earlier run, so that it can order them among releases
// that have changed since. What the chart itself wrote in those annotations is found in the objects just rendered.
func Reset(earlier, rendered []object.Object) {
	twins := make(map[object.ID]object.Object, len(rendered))
	for _, o := range rendered {
		twins[lastingID(o)] = o
	}
	for _, o := range earlier {
		twin, found := twins[lastingID(o)]
		wasTranslated := found || isHook(o)
		isOrder := func(key string) bool {
			return key == argoWave || key == DependsOn || strings.HasPrefix(key, kappGroup) || strings.HasPrefix(key, kappRule) ||
				key == argoHook && wasTranslated || key == object.HookAnnotation && found
		}
		o.DeleteAnnotations(isOrder)
		for key := range twin.Map("metadata", "annotations") {
			if isOrder(key) {
				o.SetAnnotation(key, twin.Annotation(key))
			}
		}
	}
}

// lastingID is the same before and after renameTask.
func lastingID(o object.Object) object.ID {
	id := o.ID()
	if isHookTask(o) {
		id.Name = stemOf(o)
	}
	return id
}
