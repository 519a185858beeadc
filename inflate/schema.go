package inflate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/internal/lib/diag"
	"github.com/helminflator/helm-inflator/internal/lib/text"
)

// startSchemaCheck does what Helm's check does, which cannot be used: it follows $ref to the disk and the network,
// and prints the values that fail. A schema can take as long as the templates, so it runs beside them.
func (r *rendering) startSchemaCheck(ctx context.Context, chart *outline, values map[string]any) <-chan error {
	verdict := make(chan error, 1)
	if r.request.SkipSchemaValidation || !chart.hasSchema() || r.memo != nil && !r.memo.SchemaHasURLs {
		verdict <- nil
		return verdict
	}
	values = object.Object(values).Clone() // templates can change their values
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				verdict <- fmt.Errorf("values.schema.json cannot be checked: %v", cause)
			}
		}()
		verdict <- r.checkSchemasAt(schemaLoader{ctx, r}, nil, chart, values)
	}()
	return verdict
}

func (o *outline) hasSchema() bool {
	return o.schema != nil || slices.ContainsFunc(o.subcharts, (*outline).hasSchema)
}

func (r *rendering) checkSchemasAt(loader schemaLoader, at object.Path, chart *outline, values map[string]any) error {
	var faults []error
	if chart.schema != nil {
		faults = append(faults, checkSchema(loader, at, chart, values))
	}
	for _, subchart := range chart.subcharts {
		if own, isMap := values[subchart.name].(map[string]any); isMap {
			faults = append(faults, r.checkSchemasAt(loader, append(slices.Clone(at), subchart.name), subchart, own))
		}
	}
	return diag.Join(faults...)
}

func checkSchema(loader schemaLoader, at object.Path, chart *outline, values map[string]any) error {
	schema, err := compileSchema(loader, chart.schema)
	if err != nil {
		return fmt.Errorf("values.schema.json of chart %s: %w; skipSchemaValidation: true renders without it", chart.name, err)
	}
	var invalid *jsonschema.ValidationError
	if err := schema.Validate(values); !errors.As(err, &invalid) {
		return err
	}
	faults := violations(invalid, slices.Concat(object.Path{"values"}, at), chart.name)
	slices.SortFunc(faults, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return diag.Join(faults...)
}

func compileSchema(loader schemaLoader, source []byte) (*jsonschema.Schema, error) {
	const location = "file:///values.schema.json" // where Helm puts it
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(loader)
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(location)
	if failed, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, fmt.Errorf("its $ref %s: %w", text.WithoutSecrets(failed.URL), failed.Err)
	}
	return schema, err
}

func violations(invalid *jsonschema.ValidationError, at object.Path, chart string) []error {
	if len(invalid.Causes) == 0 {
		field := slices.Concat(at, invalid.InstanceLocation).String()
		return []error{diag.Place{Field: field}.Wrap(mark(ErrSchema, fmt.Errorf("breaks the schema of chart %s: %s", chart, describeViolation(invalid.ErrorKind))))}
	}
	var all []error
	for _, cause := range invalid.Causes {
		all = append(all, violations(cause, at, chart)...)
	}
	return all
}

// describeViolation rewords the messages that would show a value, which may be a password.
func describeViolation(violation jsonschema.ErrorKind) string {
	switch violation := violation.(type) {
	case *kind.Pattern:
		return fmt.Sprintf("does not match pattern '%s'", violation.Want)
	case *kind.Format:
		return "is not a valid " + violation.Want
	case *kind.ContentEncoding:
		return "is not valid " + violation.Want
	case *kind.ContentMediaType:
		return "is not valid " + violation.Want
	case *kind.Minimum:
		return "must be at least " + decimal(violation.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(violation.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + decimal(violation.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + decimal(violation.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + decimal(violation.Want)
	}
	return violation.LocalizedString(message.NewPrinter(language.English))
}

func decimal(number *big.Rat) string {
	digits, _ := number.FloatPrec()
	return number.FloatString(digits)
}

// schemaLoader resolves $ref. The library's interface has no place for the context.
type schemaLoader struct {
	ctx context.Context
	*rendering
}

func (l schemaLoader) Load(url string) (any, error) {
	l.schemaHasURLs = true
	scheme, _, _ := strings.Cut(url, ":")
	switch {
	case scheme == "urn":
		l.warn("the values schema refers to %s, which Helm takes to allow anything", url)
		return true, nil
	case scheme != "http" && scheme != "https":
		return nil, errors.New("a $ref may only point into the same schema or to an HTTP URL")
	case l.request.Fetcher == nil:
		return nil, errors.New("there is no Fetcher for it")
	}
	data, err := l.request.Fetcher.Fetch(l.ctx, url)
	if err != nil {
		return nil, err
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(data))
}
