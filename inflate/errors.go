package inflate

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// withoutValues takes out the values that Go's templates and Helm quote in their errors, since any may be a password.
// What a chart says itself, with fail or required, stays.
func withoutValues(message string) string {
	for _, quoting := range []string{
		`(cannot parse template|error during tpl function execution)(?: for)? "(?:[^"\\]|\\.)*"`,
		`(range can't iterate over|non-comparable types?) (?s:.*)`,
	} {
		message = regexp.MustCompile(quoting).ReplaceAllString(message, "$1 (value not shown)")
	}
	return message
}

// valuesError rewords Helm's complaint of a subchart's values, which is garbled and quotes them.
func valuesError(err error) error {
	if err == nil {
		return nil
	}
	if _, rest, found := strings.Cut(err.Error(), "type mismatch on "); found {
		name, _, _ := strings.Cut(rest, ":")
		return fmt.Errorf("the values under %s are those of a subchart, and must be a map: write {} to keep its defaults", name)
	}
	return err
}

var templateFrame = regexp.MustCompile(`template: \S+: executing "[^"]*" at <(?s:.*?)>: error calling \w+: `)

// templateError keeps the outermost and the innermost place of an error that passed through many includes.
func templateError(err error) error {
	message := strings.NewReplacer("HELM_ERR_START", "", "HELM_ERR_END", "").Replace(withoutValues(err.Error()))
	const mostFrames = 4
	if frames := templateFrame.FindAllStringIndex(message, -1); len(frames) > mostFrames {
		message = message[:frames[0][1]] + "...: " + message[frames[len(frames)-1][0]:]
	}
	if lines := strings.Split(message, "\n"); len(lines) > 60 { // Helm 4 gives each frame three lines
		message = strings.Join(lines[:6], "\n") + "\n...\n" + strings.Join(lines[len(lines)-6:], "\n")
	}
	return errors.New(strings.TrimSpace(message))
}
