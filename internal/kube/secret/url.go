package secret

import (
	"regexp"
	"sync"

	"github.com/helminflator/helm-inflator/internal/lib/text"
)

// quotedURL leaves out the punctuation that follows a URL in a sentence.
var quotedURL = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\w+://\S*[^\s'"):,]`) })

// WithoutLogins returns the error of a library that may quote URLs, with their logins and queries hidden.
func WithoutLogins(err error) error {
	return maskError(err, func(message string) string { return quotedURL().ReplaceAllStringFunc(message, text.WithoutSecrets) })
}
