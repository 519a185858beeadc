package registry_test

import (
	"context"
	"fmt"
	"log"
	"path/filepath"

	"github.com/helminflator/helm-inflator/registry"
)

func ExampleClient_Fetch() {
	root, err := filepath.Abs("testdata")
	if err != nil {
		log.Fatal(err)
	}
	client, err := registry.New(registry.Options{Root: root})
	if err != nil {
		log.Fatal(err)
	}
	chart, err := client.Fetch(context.Background(), registry.Request{Dir: root, Chart: "./hello"})
	if err != nil {
		log.Fatal(err)
	}
	files, err := chart.Files()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(chart.Name, chart.Version)
	for _, file := range files {
		fmt.Println(file.Name)
	}
	// Output:
	// hello 1.0.0
	// Chart.yaml
	// templates/configmap.yaml
}
