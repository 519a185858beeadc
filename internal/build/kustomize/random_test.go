package kustomize_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// generator makes random kustomizations. Few names are in use, so that objects refer to each other, and often clash.
type generator struct {
	*rapid.T
	files map[string]string
}

func (g generator) one(choices ...string) string {
	return rapid.SampledFrom(choices).Draw(g.T, "choice")
}

// sometimes is true once in n times. rapid favours the ends of a range, so the range is folded.
func (g generator) sometimes(n uint64) bool {
	return rapid.Uint64().Draw(g.T, "sometimes")*0x9e3779b97f4a7c15>>40%n == 1
}

// several returns a list of the choices.
func (g generator) several(most int, choices ...string) string {
	return "[" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(choices), 1, most).Draw(g.T, "several"), ", ") + "]"
}

// fill replaces each NAME, SPACE and IMAGE with a name, namespace or image name of its own.
func (g generator) fill(text string) string {
	return regexp.MustCompile(`NAME|SPACE|IMAGE`).ReplaceAllStringFunc(text, func(word string) string {
		switch word {
		case "NAME":
			return g.one("a", "b", "c", "p-a")
		case "IMAGE":
			return g.one("web", "web-ui", "db", "r.test:5000/web")
		}
		return g.one("one", "two", "default")
	})
}

const podSpec = `{serviceAccountName: NAME, imagePullSecrets: [{name: NAME}], volumes: [{name: v, configMap: {name: NAME}}, {name: i, image: {reference: "IMAGE"}}],
  initContainers: [{name: i, image: "IMAGE@sha256:12"}], containers: [{name: c, image: "IMAGE:1", envFrom: [{secretRef: {name: NAME}}, {configMapRef: {name: NAME}}]}]}`

var manifests = []string{
	"apiVersion: v1, kind: ConfigMap, data: {k: NAME}",
	"apiVersion: v1, kind: Secret, stringData: {k: NAME}",
	"apiVersion: v1, kind: ServiceAccount",
	"apiVersion: v1, kind: Service, spec: {selector: {app: NAME}}",
	"apiVersion: v1, kind: Namespace",
	"apiVersion: v1, kind: Pod, spec: " + podSpec,
	"apiVersion: apps/v1, kind: Deployment, spec: {replicas: 1, template: {spec: " + podSpec + "}}",
	"apiVersion: apps/v1, kind: StatefulSet, spec: {serviceName: NAME, template: {spec: {containers: null}}, " +
		"volumeClaimTemplates: [{metadata: {name: data}}, {metadata: {name: logs, labels: {team: NAME}}}, {spec: {storageClassName: NAME}}]}",
	"apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {scaleTargetRef: {kind: Deployment, name: NAME}}",
	"apiVersion: rbac.authorization.k8s.io/v1, kind: Role, rules: [{resourceNames: [NAME, NAME]}]",
	"apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole",
	"apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: NAME}, " +
		"subjects: [{kind: ServiceAccount, name: NAME, namespace: SPACE}, {kind: ServiceAccount, name: NAME}]",
	"apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: NAME}, " +
		"subjects: [{kind: ServiceAccount, name: NAME, namespace: SPACE}]",
	"apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, webhooks: [{clientConfig: {service: {name: NAME, namespace: SPACE}}}]",
	"apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: a.test, versions: [{name: v1, schema: {image: 'web:1'}}], " +
		"conversion: {webhook: {clientConfig: {service: {name: NAME, namespace: SPACE}}}}}",
	"apiVersion: a.test/v1, kind: Lamp, spec: {secret: NAME, size: $(SIZE), bulb: 'IMAGE:1', parts: [{containers: [{image: 'IMAGE:1@sha256:12'}]}]}",
}

// objects returns documents that differ in kind or name.
func (g generator) objects(most int) (documents []string) {
	seen := map[string]bool{}
	for range rapid.IntRange(1, most).Draw(g.T, "objects") {
		manifest, name := g.one(manifests...), g.fill("NAME")
		metadata := g.one("", "", ", namespace: SPACE", ", namespace: SPACE, labels: {tier: NAME}", ", annotations: {}", ", annotations: {count: '1'}")
		if g.sometimes(20) {
			metadata = ", annotations: {config.kubernetes.io/local-config: " + g.one("'true'", "'false'") + "}"
		}
		if !seen[manifest+name] {
			seen[manifest+name], documents = true, append(documents, g.fill("{"+manifest+", metadata: {name: "+name+metadata+"}}"))
		}
	}
	return documents
}

// edits are the fields that a kustomization may have, each with one chance in so many.
var edits = []struct {
	odds    uint64
	choices []string
}{
	{3, []string{"namespace: SPACE"}},
	{2, []string{"namePrefix: p-", "namePrefix: q-"}},
	{6, []string{"nameSuffix: -s"}},
	{4, []string{"labels: [{pairs: {team: NAME}}]", "labels: [{pairs: {team: NAME}, includeSelectors: true}]", "labels: [{pairs: {team: NAME}, includeTemplates: true}]"}},
	{6, []string{"commonAnnotations: {note: NAME}"}},
	{40, []string{"replicas: [{name: NAME, count: 3}]"}},
	{5, []string{
		"configMapGenerator: [{name: NAME, literals: [x=NAME]}]",
		"configMapGenerator: [{name: z, literals: [x=NAME]}, {name: z, behavior: merge, literals: [w=NAME]}]",
		"secretGenerator: [{name: NAME, namespace: SPACE, literals: [x=NAME]}]",
		"configMapGenerator: [{name: NAME, behavior: merge, literals: [x=NAME]}]",
		"secretGenerator: [{name: NAME, behavior: replace, literals: [x=NAME]}]",
	}},
	{3, []string{
		`patches: [{target: {kind: Deployment}, patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: any}, spec: {paused: true}}"}]`,
		`patches: [{target: {name: NAME}, patch: "{$patch: delete, apiVersion: v1, kind: Any, metadata: {name: any}}"}]`,
		`patches: [{target: {kind: Secret, name: NAME}, patch: '[{"op": "replace", "path": "/metadata/name", "value": "NAME"}]'}]`,
		`patches: [{target: {labelSelector: tier}, patch: '[{"op": "add", "path": "/metadata/annotations", "value": {"x": "z"}}]'}]`,
		`patches: [{target: {kind: CustomResourceDefinition}, patch: '[{"op": "add", "path": "/spec/versions/0/served", "value": true}]'}]`,
		`patches: [{target: {kind: ConfigMap, name: NAME}, options: {allowNameChange: true}, patch: "{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME}}"}]`,
		`patches: [{patch: "{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME}, data: {patched: NAME}}"}]`,
	}},
	{30, []string{"replacements: [{source: {kind: ConfigMap, name: NAME}, targets: [{select: {kind: Service}, fieldPaths: [spec.selector.app]}]}]"}},
	{30, []string{"configurations: [lamps.yaml]"}},
	{30, []string{`transformers: ["{apiVersion: builtin, kind: NamespaceTransformer, metadata: {name: a, namespace: one}, unsetOnly: true, setRoleBindingSubjects: allServiceAccounts}"]`}},
	{40, []string{`validators: ["{apiVersion: builtin, kind: LabelTransformer, metadata: {name: none}}"]`}},
	{50, []string{"vars: [{name: SIZE, objref: {apiVersion: v1, kind: Service, name: NAME}}]"}},
	{12, []string{"sortOptions: {order: fifo}", "sortOptions: {order: legacy}", "sortOptions: {order: legacy, legacySortOptions: {orderFirst: [Pod], orderLast: [Secret]}}"}},
	{30, []string{"buildMetadata: [originAnnotations]", "buildMetadata: [originAnnotations, transformerAnnotations]"}},
}

// Entries of the fields that kustomize makes one transformer for each of. An entry may change what a later one matches.
var (
	imageEntries = []string{
		"{name: 'IMAGE', newTag: '2'}", "{name: 'IMAGE', newName: 'IMAGE'}", "{name: 'IMAGE', newName: 'IMAGE', digest: 'sha256:34'}",
		"{name: 'IMAGE', tagSuffix: -rc}", "{name: 'IMAGE:1', newTag: '3', digest: 'sha512:56'}",
		"{name: '.*web', newName: db}", "{name: 'db|ui', newTag: '4'}", "{name: '(?i)WEB.*', newTag: '5'}", "{name: '[', newTag: '6'}", "{newTag: '7'}",
	}
	imageConfigs = []string{
		"imageTag: {name: 'IMAGE', newName: 'IMAGE'}",
		"imageTag: {name: 'IMAGE', newTag: '8'}, fieldSpecs: [{path: spec/bulb}]",
		"imageTag: {name: 'IMAGE', newTag: '9'}, fieldSpecs: [{path: 'spec/template/spec/containers[]/image'}]",
	}
	patchEntries = []string{
		`{target: {name: NAME}, patch: '[{"op": "add", "path": "/seen", "value": "NAME"}]'}`,
		`{target: {name: "NAME|q-.*", kind: "Pod|Secret|Lamp"}, patch: '[{"op": "replace", "path": "/metadata/name", "value": "NAME"}]'}`,
		`{target: {name: NAME, kind: Secret}, patch: '[{"op": "replace", "path": "/kind", "value": "Lamp"}]'}`,
		`{target: {name: NAME, namespace: SPACE}, patch: "{apiVersion: v1, kind: Any, metadata: {name: any, labels: {tier: NAME}}}"}`,
		`{target: {labelSelector: tier=NAME}, patch: "{apiVersion: v1, kind: Any, metadata: {name: any}, marked: NAME}"}`,
		`{target: {name: NAME, version: v1}, options: {allowNameChange: true}, patch: "{apiVersion: v1, kind: Any, metadata: {name: NAME}}"}`,
		`{target: {name: NAME, group: ".+"}, patch: "{$patch: delete, apiVersion: v1, kind: Any, metadata: {name: any}}"}`,
	}
)

// series returns fields of several entries.
func (g generator) series() (fields []string) {
	if g.sometimes(3) {
		fields = append(fields, "images: "+g.several(6, imageEntries...))
	}
	if g.sometimes(5) {
		fields = append(fields, "patches: "+g.several(5, patchEntries...))
	}
	if g.sometimes(10) {
		var configs []string
		for i := range 4 {
			configs = append(configs, fmt.Sprintf(`"{apiVersion: builtin, kind: ImageTagTransformer, metadata: {name: i%d}, %s}"`, i, g.one(imageConfigs...)))
		}
		fields = append(fields, "transformers: ["+strings.Join(configs, ", ")+"]")
	}
	return fields
}

// named writes a kustomization whose entries name their objects, and fail unless an earlier entry has left exactly one.
func (g generator) named() {
	const object = "apiVersion: apps/v1, kind: Deployment, metadata: {name: NAME}"
	var documents []string
	for _, name := range []string{"a", "b", "c", "p-a"} {
		documents = append(documents, strings.Replace("{"+object+"}", "NAME", name, 1))
	}
	g.files["base/objects.yaml"] = strings.Join(documents, "\n---\n")
	g.files["base/kustomization.yaml"] = "resources: [objects.yaml]\n" + g.one("", "nameSuffix: -s", "namespace: one")
	g.files["kustomization.yaml"] = g.fill(strings.Join([]string{
		"resources: [base]",
		"patchesStrategicMerge: " + g.several(2, `"{`+object+`, old: NAME}"`),
		"patches: " + g.several(5,
			`{patch: "{`+object+`, new: NAME}"}`,
			`{patch: "{`+object+`, first: NAME}\n---\n{$patch: delete, `+object+`}"}`,
			`{target: {name: NAME}, patch: '[{"op": "replace", "path": "/metadata/name", "value": "NAME`+g.one("", "-x")+`"}]'}`,
			`{target: {name: NAME-x}, patch: '[{"op": "add", "path": "/seen", "value": "NAME"}]'}`,
			`{target: {name: NAME}, patch: "{`+object+`, targeted: NAME}"}`,
			`{target: {name: NAME}, patch: "{$patch: delete, `+object+`}"}`),
		g.one("", "patchesJson6902: "+g.several(2, `{target: {kind: Deployment, name: NAME}, patch: '[{"op": "replace", "path": "/metadata/name", "value": "NAME-y"}]'}`)),
		g.one("", "replicas: "+g.several(3, "{name: NAME, count: 2}", "{name: NAME, count: 3}")),
	}, "\n"))
}

// tenants writes a kustomization that includes one base several times, under prefixes and suffixes.
func (g generator) tenants() {
	g.files["base/objects.yaml"] = strings.Join(g.objects(16), "\n---\n")
	g.files["base/kustomization.yaml"] = "resources: [objects.yaml]\n" + g.one("", "", "namePrefix: p-", "nameSuffix: -s", "namespace: one")
	var resources []string
	for i := range rapid.IntRange(3, 7).Draw(g.T, "tenants") {
		dir := fmt.Sprint("t", i)
		edit := g.one("namePrefix: ID-", "namePrefix: ID-", "nameSuffix: -ID", "namePrefix: p-\nnameSuffix: -ID", "namePrefix: ID-\nnameSuffix: -s")
		entries := g.one("../base", "../base", "../base", "../base, own.yaml", "own.yaml")
		g.files[dir+"/own.yaml"] = strings.Join(g.objects(3), "\n---\n")
		g.files[dir+"/kustomization.yaml"] = g.fill("resources: [" + entries + "]\n" + strings.ReplaceAll(edit, "ID", dir) + g.one("", "", "\nnamespace: SPACE"))
		resources = append(resources, dir)
	}
	g.files["kustomization.yaml"] = "resources: [" + strings.Join(resources, ", ") + "]\n" + g.one("", "", "namePrefix: q-", "nameSuffix: -z")
}

// kustomization writes one in dir, with the given fields, and with bases and Components down to a depth.
func (g generator) kustomization(dir string, depth int, fields ...string) {
	var resources []string
	for i := range rapid.IntRange(0, 2).Draw(g.T, "entries") {
		name := fmt.Sprint("entry", i)
		if resources = append(resources, name); depth > 0 && g.sometimes(2) {
			g.kustomization(dir+name+"/", depth-1)
		} else {
			g.files[dir+name] = strings.Join(g.objects(8), "\n---\n")
		}
	}
	fields = append(fields, "metadata: {name: any}", "resources: ["+strings.Join(resources, ", ")+"]")
	if depth > 0 && g.sometimes(3) {
		fields = append(fields, "components: [component]")
		g.kustomization(dir+"component/", 0, "kind: Component")
	}
	fields = append(fields, g.series()...)
	for _, edit := range edits {
		key, _, _ := strings.Cut(edit.choices[0], " ")
		if g.sometimes(edit.odds) && !slices.ContainsFunc(fields, func(field string) bool { return strings.HasPrefix(field, key) }) {
			fields = append(fields, g.one(edit.choices...))
		}
	}
	g.files[dir+"kustomization.yaml"] = g.fill(strings.Join(fields, "\n"))
	g.files[dir+"lamps.yaml"] = "{nameReference: [{kind: Secret, fieldSpecs: [{kind: Lamp, path: spec/secret}]}], varReference: [{kind: Lamp, path: spec/size}]}"
}
