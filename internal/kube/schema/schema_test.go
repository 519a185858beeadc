package schema

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/internal/lib/limits"
)

// valid returns the objects that the end-to-end tests put to a real server, with one text replaced.
func valid(t *testing.T, old, replacement string) []object.Object {
	t.Helper()
	return edited(t, "testdata/valid.yaml", old, replacement)
}

func edited(t *testing.T, file, old, replacement string) []object.Object {
	t.Helper()
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Contains(t, string(data), old)
	objects, err := Read([]byte(strings.Replace(string(data), old, replacement, 1)), limits.Default())
	require.NoError(t, err)
	return objects
}

func lines(findings []Finding) (all []string) {
	for _, f := range findings {
		if f.Warning {
			f.Name += " warning"
		}
		all = append(all, f.Name+" "+f.Field+": "+f.Message)
	}
	return all
}

func checkAll(objects []object.Object, cluster Cluster) (all []string) {
	set := NewSet(objects)
	for _, o := range objects {
		all = append(all, lines(set.Check(o, cluster))...)
	}
	return all
}

func TestFindings(t *testing.T) {
	const pod, web = "spec.template.spec.", "spec.template.spec.containers[0]."
	for _, c := range [][3]string{
		{"replicas: 2", "replicass: 2", `unknown-field spec.replicass: there is no such field; did you mean "replicas"?`},
		{"replicas: 2", "replicas: two", "wrong-type spec.replicas: it is text, and must be a whole number"},
		{"value: fast", "value: 1", "wrong-type " + web + "env[0].value: it is a number, and must be text: quote it"},
		{"containerPort: 8080", "containerPort: http", "wrong-type " + web + "ports[0].containerPort: it is text, and must be a whole number"},
		{"image: web:1.0.0", "image: null", "missing-field " + web + "image: it is required"},
		{"tier: front}", "tier: back}", "rule spec.template.metadata.labels: the selector (app=web,tier in (front)) does not match them"},
		{"{name: tmp, emptyDir", "{name: temp, emptyDir", "rule " + pod + "initContainers[0].volumeMounts[0].name: the pod has no volume tmp"},
		{"memory: 64Mi", "memory: 1Gi", "rule " + web + "resources.requests[memory]: 1Gi is above the limit of 128Mi"},
		{"memory: 64Mi", "memory: 64MB", "invalid-value " + web + `resources.requests[memory]: "64MB": must be a quantity, such as 100m or 512Mi`},
		{"Policy: IfNotPresent", "Policy: always", "invalid-value " + web + `imagePullPolicy: "always": must be one of Always, IfNotPresent, Never; did you mean "Always"?`},
		{"1-4 * *", "1-24 * *", `invalid-value spec.schedule: "*/5 1-24 * * MON": end of range (24) above maximum (23): 1-24`},
		{"{name: MODE,", "{name: POD,", "rule warning " + web + "env[1]: POD is there twice, which server-side apply would refuse"},
		{"nodePort: 30080", "nodePort: 70000", "invalid-value warning spec.ports[0].nodePort: 70000: a cluster allows only 30000 to 32767 by default"},
		{"{color: blue}", "{color: " + strings.Repeat("x", 1<<20) + "}", "rule data: it has 1048580 bytes, and the limit is 1048576"},
		{"Y2VydA==", "hunter2", "invalid-value data[tls.crt]: it is not base64"},
		{"policy/v1", "policy/v1beta1", "unserved-api apiVersion: Kubernetes 1.34 does not serve policy/v1beta1 PodDisruptionBudget, which 1.25 removed: use policy/v1"},
		{"kind: DaemonSet", "kind: Daemonset", `unserved-api : Kubernetes has no apps/v1 Daemonset; did you mean "DaemonSet"?`},
		{"kind: Job\n", "", "missing-field kind: it is required"},
		{"  color: red", "  color: red\n  colour: red", `unknown-field spec.colour: there is no such field; did you mean "color"?`},
		{"  most: 3", "  most: 2", "rule spec: replicas is above most"},
		{"apiVersion: example.com/v1", "apiVersion: example.com/v2", "unserved-api apiVersion: the CRD widgets.example.com does not serve v2; it serves: v1"},
		{"      storage: true", "      storage: false", "invalid-value spec.versions: must have exactly one version marked as storage version"},
	} {
		found := checkAll(valid(t, c[0], c[1]), Cluster{Minor: 34})
		assert.Equal(t, []string{c[2]}, slices.DeleteFunc(found, func(line string) bool { return strings.Contains(line, "status.storedVersions") }))
	}
}

// Each edit is one that kube-apiserver 1.34 refuses.
func TestUnusualObjects(t *testing.T) {
	check := func(old, replacement string) string {
		return strings.Join(checkAll(edited(t, "testdata/unusual.yaml", old, replacement), Cluster{Minor: 34}), "\n")
	}
	assert.Empty(t, check("", ""))
	for _, c := range [][3]string{
		{"[example.com/hold]", "[hold]", "invalid-value metadata.finalizers[0]"},
		{"restartPolicy: Always\n", "restartPolicy: OnFailure\n", "rule spec.initContainers[0].restartPolicy"},
		{"hugepages-2Mi: 4Mi", "hugepages-2Mi: 3Mi", "rule spec.containers[0].resources.limits[hugepages-2Mi]"},
		{"persistentVolumeClaim: {claimName: block}", "emptyDir: {}", "rule spec.containers[0].volumeDevices[0].name"},
		{"{monitors: [a], image: b}", "{monitors: [a]}", "missing-field spec.volumes[11].rbd.image"},
		{"{runAsNonRoot: true}", "{runAsUser: 1}", "rule spec.containers[0].securityContext.runAsUser"},
		{"selector: {app: old}", "selector: {app: new}", "rule spec.template.metadata.labels"},
		{"containerName: main", "containerName: other", "rule spec.podFailurePolicy.rules[0].onExitCodes.containerName"},
		{"ipFamilies: [IPv4]", "ipFamilies: [IPv4, IPv4]", "rule spec.ipFamilies[1]"},
		{"addressType: IPv4", "addressType: IPv6", "invalid-value endpoints[0].addresses[0]"},
		{"kind: Ingress\n", "kind: Ingres\n", `unserved-api : Kubernetes has no networking.k8s.io/v1 Ingres; did you mean "Ingress"?`},
		{"enforce: baseline", "enforce: Baseline", "invalid-value metadata.labels[pod-security.kubernetes.io/enforce]"},
		{"pods: 10", "secrets: 10", "rule spec.hard[secrets]"},
		{"handSize: 4", "handSize: 17", "invalid-value spec.limited.limitResponse.queuing.handSize"},
		{"name: count,", "name: number,", "rule spec.validations[0].expression: no variable count"},
		{"[Deny, Audit]", "[Deny, Warn]", "rule spec.validationActions"},
	} {
		assert.Contains(t, check(c[0], c[1]), c[2])
	}
}

func TestClusterDecides(t *testing.T) {
	objects := valid(t, "{name: MODE,", "{name: POD,")
	assert.Equal(t, []string{"rule spec.template.spec.containers[0].env[1]: POD is there twice, which server-side apply refuses"},
		checkAll(objects, Cluster{Minor: 34, ServerSide: true}))
	assert.Contains(t, checkAll(objects, Cluster{Minor: 29}), "unknown-field spec.trafficDistribution: Kubernetes has this field from 1.30 on, and kubeVersion is 1.29")
}

func TestUpdateAndChange(t *testing.T) {
	widget := func(objects []object.Object) object.Object { return objects[len(objects)-1] }
	before := valid(t, "", "")
	set := NewSet(before)
	assert.Equal(t, []string{"rule spec.disk: disk cannot change"}, lines(set.CheckUpdate(widget(before), widget(valid(t, "disk: 8Gi", "disk: 9Gi")))))
	assert.Empty(t, set.CheckUpdate(widget(before), widget(valid(t, "  most: 3", "  most: 2"))), "that is wrong in a new object too")
	stricter := NewSet(valid(t, "[red, blue]", "[blue]"))
	assert.Equal(t, []string{`invalid-value spec.color: "red": supported values: "blue"`}, lines(stricter.CheckChange(set, widget(before))))
	assert.Empty(t, set.CheckChange(stricter, widget(before)))
}

func TestEqualCRDsAreNotCompiledAgain(t *testing.T) {
	objects, stricter := valid(t, "", ""), valid(t, "[red, blue]", "[blue]")
	set := NewSet(objects)
	assert.Same(t, set, set.With(slices.Concat(stricter, valid(t, "", ""))), "only the last of a kind counts")
	widget := objects[len(objects)-1]
	assert.Empty(t, set.Check(widget, Cluster{Minor: 34}))
	assert.NotEmpty(t, set.With(stricter).Check(widget, Cluster{Minor: 34}))
}

func TestAnAnswerIsRememberedForItsClusterAlone(t *testing.T) {
	set := new(Set)
	budget := object.Object{"apiVersion": "policy/v1beta1", "kind": "PodDisruptionBudget", "metadata": map[string]any{"name": "a"}}
	isRefused := func(cluster Cluster) bool {
		return slices.ContainsFunc(set.Check(budget, cluster), func(f Finding) bool { return f.Name == UnservedAPI })
	}
	assert.False(t, isRefused(Cluster{Minor: 24}))
	assert.True(t, isRefused(Cluster{Minor: 25}))
	assert.Same(t, &set.Check(budget, Cluster{Minor: 25})[0], &set.Check(budget, Cluster{Minor: 25})[0])
	assert.False(t, isRefused(Cluster{Minor: 25, APIs: []string{"policy/v1beta1"}}))
}

func TestCostlyRuleStopsAtTheBudget(t *testing.T) {
	objects := valid(t, "self.replicas <= self.most", "'self.ports.all(a, self.ports.all(b, self.ports.all(c, a.name != \"\")))'")
	widget := objects[len(objects)-1]
	var ports []any
	for i := range 500 {
		ports = append(ports, map[string]any{"name": strings.Repeat("p", i+1)})
	}
	widget.Set(ports, "spec", "ports")
	assert.Contains(t, strings.Join(lines(NewSet(objects).Check(widget, Cluster{Minor: 34})), "\n"), "cost limit exceeded")
}

func TestFindingsHoldNoSecretData(t *testing.T) {
	objects := valid(t, "{rule: self.replicas <= self.most, message: replicas is above most}",
		`{rule: "false", messageExpression: "'it is ' + self.tags['copy']"}`)
	widget := objects[len(objects)-1]
	widget.Set(map[string]any{"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{"password": "hunter2"}}, "spec", "template")
	widget.Set("hunter2", "spec", "tags", "copy")
	widget.Set("hunter2", "spec", "disk")
	found := strings.Join(lines(NewSet(objects).Check(widget, Cluster{Minor: 34})), "\n")
	assert.Contains(t, found, "it is (masked)")
	assert.Contains(t, found, "spec.disk")
	assert.NotContains(t, found, "hunter2")
}
