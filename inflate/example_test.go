package inflate_test

import (
	"context"
	"fmt"

	"github.com/helminflator/helm-inflator/inflate"
)

func ExampleInflate() {
	chart := []inflate.File{
		{Name: "Chart.yaml", Data: []byte("{apiVersion: v2, name: hello, version: 1.0.0}")},
		{Name: "templates/map.yaml", Data: []byte(`
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  greeting: Hello, {{ .Values.who }}`)},
	}
	result, err := inflate.Inflate(context.Background(), chart, inflate.Request{
		ReleaseName: "demo",
		Values:      []inflate.Layer{{Text: []byte("who: world")}},
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Objects[0]["data"])
	// Output: map[greeting:Hello, world]
}
