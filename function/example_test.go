package function_test

import (
	"context"
	"os"
	"strings"

	"github.com/helminflator/helm-inflator/function"
)

func ExampleRun() {
	const resourceList = `
apiVersion: config.kubernetes.io/v1
kind: ResourceList
functionConfig:
  apiVersion: inflator.krm/v1
  kind: HelmChartInflator
  metadata: {name: hello}
  spec:
    chart: ./chart
    namespace: apps
    include: [{kind: ConfigMap}]
`
	call := function.Call{In: strings.NewReader(resourceList), Out: os.Stdout, Dir: "../examples/quickstart"}
	if err := function.Run(context.Background(), call); err != nil {
		panic(err)
	}
	// Output:
	// apiVersion: config.kubernetes.io/v1
	// kind: ResourceList
	// items:
	// - apiVersion: v1
	//   data:
	//     index.html: Hello from apps
	//   kind: ConfigMap
	//   metadata:
	//     name: hello
	//     namespace: apps
}
