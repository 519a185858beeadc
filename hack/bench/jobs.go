package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const objectsPerApp = 4

// app is a Deployment with the objects that it refers to.
const app = `
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: "NAME"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: "NAME"}, data: {tier: "TIER"}}
---
{apiVersion: v1, kind: Service, metadata: {name: "NAME"}, spec: {selector: {app: "NAME"}, ports: [{port: 80}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: "NAME"}
spec:
  selector: {matchLabels: {app: "NAME"}}
  template:
    metadata: {labels: {app: "NAME"}}
    spec:
      serviceAccountName: "NAME"
      containers: [{name: web, image: "web:1", envFrom: [{configMapRef: {name: "NAME"}}]}]
`

// synthetic builds a chart of ConfigMaps.
func (b *bench) synthetic(objects int, spec fields, edits string) entrant {
	spec["chart"], spec["namespace"] = "./chart", "apps"
	return entrant{args: []string{b.binary, "build"}, files: map[string]string{
		"kustomization.yaml": "generators: [inflator.yaml]\n" + edits,
		"inflator.yaml":      asJSON(b.inflator(spec)),
		"chart/Chart.yaml":   "{apiVersion: v2, name: maps, version: 1.0.0}",
		"chart/values.yaml":  "tier: plain",
		"chart/templates/maps.yaml": "{{ range until " + strconv.Itoa(objects) + " }}\n---\n" +
			"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ $.Release.Name }}-{{ . }}\ndata:\n  tier: {{ $.Values.tier }}\n{{ end }}",
	}}
}

func (b *bench) fleet(clusters int) entrant {
	const variants = 5
	overrides := fields{}
	for tier := 1; tier < variants; tier++ {
		name := "t" + strconv.Itoa(tier)
		overrides[name] = fields{"selector": fields{"matchLabels": fields{"tier": name}}, "values": fields{"tier": name}}
	}
	e := b.synthetic(25, fields{"placement": fields{"inventory": "clusters.yaml", "overrides": overrides}}, "")
	var inventory strings.Builder
	for i := range clusters {
		fmt.Fprintf(&inventory, "---\napiVersion: cluster.karmada.io/v1alpha1\nkind: Cluster\nmetadata:\n  name: c%d\n  labels:\n    tier: t%d\n", i, i%variants)
	}
	e.files["clusters.yaml"] = inventory.String()
	e.args = append(e.args, "--to", "karmada")
	return e
}

// workloads is synthetic with a chart of apps.
func (b *bench) workloads(objects int, spec fields, edits string) entrant {
	e := b.synthetic(0, spec, edits)
	template := strings.NewReplacer("NAME", "{{ $.Release.Name }}-{{ . }}", "TIER", "{{ $.Values.tier }}").Replace(app)
	e.files["chart/templates/maps.yaml"] = "{{ range until " + strconv.Itoa(objects/objectsPerApp) + " }}" + template + "{{ end }}"
	return e
}

func (b *bench) edited(_ []chart, objects int) (entrant, error) {
	base := b.workloads(objects, fields{}, "")
	e := entrant{args: base.args, files: map[string]string{
		"kustomization.yaml": "resources: [base]\ncomponents: [component]\nnamespace: shop\nimages: [{name: web, newTag: '2'}]\n" + oneEdit +
			`patches: [{target: {kind: Deployment}, patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: any}, spec: {replicas: 2}}"}]`,
		"component/kustomization.yaml": "kind: Component\ncommonAnnotations: {owner: shop}",
	}}
	for name, content := range base.files {
		e.files["base/"+name] = content
	}
	return e, nil
}

func (b *bench) editedEach(_ []chart, apps int) (entrant, error) {
	var file strings.Builder
	var images, patches, replicas []fields
	for i := range apps {
		name := "app-" + strconv.Itoa(i)
		file.WriteString(strings.NewReplacer("NAME", name, "TIER", "plain", "web:1", "registry.test/"+name+":1").Replace(app))
		images = append(images, fields{"name": "registry.test/" + name, "newTag": "2"})
		patches = append(patches, fields{"target": fields{"kind": "Deployment", "name": name}, "patch": `[{"op": "add", "path": "/spec/paused", "value": true}]`})
		replicas = append(replicas, fields{"name": name, "count": 2})
	}
	return entrant{args: []string{b.binary, "build"}, files: map[string]string{
		"kustomization.yaml": asJSON(fields{"resources": []string{"apps.yaml"}, "images": images, "patches": patches, "replicas": replicas}),
		"apps.yaml":          file.String(),
	}}, nil
}

func (b *bench) tenants(_ []chart, size int) (entrant, error) {
	files := map[string]string{
		"base/kustomization.yaml": "resources: [app.yaml]",
		"base/app.yaml":           strings.NewReplacer("NAME", "app", "TIER", "plain").Replace(app),
	}
	var listed []string
	for i := range size {
		name := "t" + strconv.Itoa(i)
		listed, files[name+"/kustomization.yaml"] = append(listed, name), "resources: [../base]\nnamePrefix: "+name+"-"
	}
	files["kustomization.yaml"] = asJSON(fields{"resources": listed})
	return entrant{args: []string{b.binary, "build"}, files: files}, nil
}

// overridden has one variant for each release.
func (b *bench) overridden(_ []chart, size int) (entrant, error) {
	releases := fields{}
	for i := range size {
		override := fields{"clusters": []string{"c" + strconv.Itoa(i)}, "values": fields{"tier": "large"}}
		releases["r"+strconv.Itoa(i)] = fields{"placement": fields{"inventory": "clusters.yaml", "overrides": fields{"own": override}}}
	}
	e := b.workloads(12, fields{"releases": releases}, oneEdit)
	e.files["clusters.yaml"], e.args = inventory(size+1), append(e.args, "--to", "karmada")
	return e, nil
}

func inventory(clusters int) string {
	var file strings.Builder
	for i := range clusters {
		fmt.Fprintf(&file, "---\n{apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, metadata: {name: c%d}}\n", i)
	}
	return file.String()
}

// templated takes kyverno, whose CRDs are large, or else the first chart.
func (b *bench) templated(charts []chart, clusters int) (entrant, error) {
	c := charts[max(0, slices.IndexFunc(charts, func(c chart) bool { return c.label == "kyverno" }))]
	placement := fields{"inventory": "clusters.yaml", "valuesTemplate": "admissionController: {podLabels: {cluster: {{ .Cluster.metadata.name }} }}"}
	config := b.inflator(fields{"chart": c.archive, "namespace": "apps", "values": c.values, "placement": placement})
	return entrant{
		args:  []string{b.binary, "build", "inflator.yaml", "--to", "karmada"},
		env:   []string{"HELM_INFLATOR_ROOT=" + filepath.VolumeName(b.scratch) + string(filepath.Separator)},
		files: map[string]string{"inflator.yaml": asJSON(config), "clusters.yaml": inventory(clusters)},
	}, nil
}

func (b *bench) largeIndex(charts []chart, megabytes int) (entrant, error) {
	first, url, err := b.serve(charts[0], megabytes*1e6)
	config := b.inflator(fields{"repo": url, "chart": first.name, "version": first.version, "values": first.values})
	return entrant{args: []string{b.binary}, stdin: resourceList(config)}, err
}

// serve publishes one chart until the end of the run.
func (b *bench) serve(c chart, indexBytes int) (p published, url string, err error) {
	if p, err = b.identify(c); err != nil {
		return p, "", err
	}
	server, err := b.publish(indexBytes, c)
	if err != nil {
		return p, "", err
	}
	b.servers = append(b.servers, server)
	return p, server.URL, nil
}

func (b *bench) migrated(_ []chart, size int) (entrant, error) {
	dir, err := b.prepare(b.workloads(12, fields{}, ""))
	if err != nil {
		return entrant{}, err
	}
	c, err := b.admit(dir, filepath.Join(dir, "chart"))
	if err != nil {
		return entrant{}, err
	}
	p, url, err := b.serve(c, 0)
	files, listed := map[string]string{"source.yaml": asJSON(fields{
		"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "HelmRepository", "metadata": fields{"name": "charts", "namespace": "apps"}, "spec": fields{"url": url},
	})}, []string{"source.yaml"}
	for i := range size {
		name := "r" + strconv.Itoa(i)
		listed = append(listed, name)
		files[name+"/kustomization.yaml"] = "resources: [release.yaml]\n"
		files[name+"/release.yaml"] = fmt.Sprintf(helmRelease, name, p.name, p.version)
	}
	files["kustomization.yaml"] = "resources: [" + strings.Join(listed, ", ") + "]\n"
	return entrant{args: []string{b.binary, "migrate"}, files: files}, err
}

const helmRelease = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: %s, namespace: apps}
spec:
  chart:
    spec: {chart: %s, version: %s, sourceRef: {kind: HelmRepository, name: charts}}
  values: {tier: large}
`
