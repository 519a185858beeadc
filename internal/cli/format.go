package cli

import (
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"
)

// reportFormat is the --format flag of a command that reports. Its zero value is text.
type reportFormat struct{ isJSON bool }

func (f *reportFormat) addTo(command *cobra.Command) {
	command.Flags().Var(f, "format", "text or json")
	// This fails only for a flag that is missing, or has a completion already.
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp))
}

func (f *reportFormat) Set(value string) error {
	if value != "text" && value != "json" {
		return errors.New("use text or json")
	}
	f.isJSON = value == "json"
	return nil
}

func (f *reportFormat) String() string {
	if f.isJSON {
		return "json"
	}
	return "text"
}

func (f *reportFormat) Type() string { return "format" }

func (a *app) printJSON(report any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}
