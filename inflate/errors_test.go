package inflate

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestErrorsShowNoValue(t *testing.T) {
	template := func(text string) testChart { return testChart{"templates/a.yaml": text} }
	subchart := testChart{"charts/db/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}"}
	underBothHelms(t, func(t *testing.T, version int) {
		for _, c := range []struct {
			chart        testChart
			values, want string
		}{
			{subchart, "db: hunter2", "the values under db are those of a subchart"},
			{template(""), "a: 1\npassword: *hunter2", "line 2: a value starts with *"},
			{template("kind: Secret\npassword: {{ .Values.v }}"), `v: "*hunter2"`, "line 2: a value starts with *"},
			{template("{{ range .Values.v }}{{ end }}"), "v: hunter2", "range can't iterate over"},
			{template("{{ eq .Values.v .Values.v }}"), "v: [hunter2]", "non-comparable type"},
			{template("{{ tpl .Values.v . }}"), `v: 'a "hunter2" {{'`, "unclosed action"},
			{template("{{ tpl .Values.v . }}"), `v: 'hunter2 {{ fail "set a host" }}'`, "set a host"},
			{template("{{ tpl .Values.v . }}"), `v: 'hunter2 {{ .Values.no.such }}'`, "nil pointer"},
			{testChart{"values.schema.json": `{"$ref": "https://me:hunter2@example.com/s.json?sig=hunter2"}`}, "", "example.com/s.json"},
		} {
			message := c.chart.refusal(t, Request{HelmVersion: version, Values: []Layer{{Name: "v.yaml", Text: []byte(c.values)}}})
			assert.Contains(t, message, c.want)
			assert.NotContains(t, message, "hunter2")
		}
	})
}

func TestValuesAfterAnEmptyDocumentCountWithAWarning(t *testing.T) {
	chart := testChart{"templates/a.yaml": showing(".Values.a")}
	for file, warnings := range map[string]int{"---\n# note\n---\na: 1\n": 1, "# note\n---\na: 1\n---\n": 0} {
		result := chart.inflate(t, Request{Values: []Layer{{Name: "v.yaml", Text: []byte(file)}}})
		assert.Equal(t, "1", seenIn(result))
		assert.Len(t, result.Warnings, warnings, file)
	}
}

func TestNoObjectOfAJSONFileInCRDsIsLost(t *testing.T) {
	const crd = `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "%s"}}`
	chart := testChart{"crds/all.json": fmt.Sprintf(crd+"\n"+crd, "first", "second")}
	assert.Equal(t, []string{"first", "second"}, namesOf(chart.inflate(t, Request{}).CRDs))
}
