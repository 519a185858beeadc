package lockfile

import (
	"path"
	"regexp"
	"strings"

	"github.com/helminflator/helm-inflator/registry/internal/digest"
)

// VendorFolder is the folder beside the lock that holds copies of all that it pins.
const VendorFolder = "helm-inflator.vendor"

// The signatures of a vendored archive lie beside it, under its name and one of these.
const (
	ProvenanceSuffix = ".prov"
	CosignSuffix     = ".cosign"
)

// VendorName returns the name of the copy of a pinned download. It never ends in .yaml or .json,
// which kpt and Argo CD would read as resources.
func VendorName(key Key, pin Pin) string {
	stem, extension := key.Chart+"-"+pin.Version, ".tgz"
	if key.URL != "" {
		stem = strings.TrimSuffix(path.Base(withoutQuery(key.URL)), ".tgz")
	}
	if pin.Version == "" {
		extension = ".data"
	}
	stem = strings.Map(func(r rune) rune {
		if strings.ContainsRune(alphanumeric+"-.+", r) {
			return r
		}
		return '_'
	}, stem)
	// In lower case, so that two names cannot clash on macOS or Windows alone.
	stem = strings.TrimLeft(strings.ToLower(stem[:min(len(stem), 80)]), ".")
	return stem + "-" + digest.Hex(pin.Digest)[:12] + extension
}

// IsVendorName reports whether a file in the vendor folder is one that vendoring made, and so may remove.
func IsVendorName(name string) bool {
	matched, _ := regexp.MatchString(`-[0-9a-f]{12}\.(tgz|tgz\.prov|tgz\.cosign|data)$`, name)
	return matched
}
