package address

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// ParseGit reads a remote base or resource in any of kustomize's spellings.
// The result has no .git suffix, so that one prefix covers a repository with and without it.
func ParseGit(text string) (URL, error) {
	spelled := strings.TrimSpace(text)
	if len(spelled) > 5 && strings.EqualFold(spelled[:5], "git::") {
		spelled = spelled[5:]
	}
	if location, _, _ := strings.Cut(spelled, "?"); !strings.Contains(location, "://") {
		scheme := "https://"
		if host, _, _ := strings.Cut(location, "/"); strings.ContainsAny(host, "@:") {
			if strings.Contains(host, "@") {
				scheme = "ssh://"
			}
			if strings.Contains(host, ":") {
				spelled = strings.Replace(spelled, ":", "/", 1)
			}
		}
		spelled = scheme + spelled
	}
	parsed, err := url.Parse(spelled)
	if err != nil {
		return URL{}, fmt.Errorf("%q is not a URL", redactUnparsed(text))
	}
	// Git would be given the part before "//", whatever the dots after it seem to lead to.
	if slices.Contains(strings.Split(parsed.Path, "/"), "..") {
		return URL{}, fmt.Errorf("%q has .. in its path", redactUnparsed(text))
	}
	parsed.Path, parsed.RawPath = strings.TrimSuffix(strings.Replace(parsed.Path+"/", ".git/", "/", 1), "/"), ""
	return From(parsed)
}
