package reference

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/helminflator/helm-inflator/internal/lib/diag"
	"github.com/helminflator/helm-inflator/internal/lib/limits"
	"github.com/helminflator/helm-inflator/registry/internal/lockfile"
	"github.com/helminflator/helm-inflator/registry/internal/versions"
)

// Every reference that parses must come back from a lock as it went in, or it could never be pinned.
func FuzzParse(f *testing.F) {
	digest := "sha256:" + strings.Repeat("a", 64)
	f.Add("web", "https://charts.example/index.yaml?a=b", ">=1.0.0 <2", true)
	f.Add("oci://registry.example:5000/a/web:1.0.0_b@"+digest, "", "", false)
	f.Add("no", "alias:team", "1.10", false)
	f.Add("https://charts.example/web-1.0.0.tgz", "", "", false)
	f.Add("./web", "oci://registry.example", "latest", false)
	f.Add("charts/web", "git+ssh://git@git.example/org/repo.git", "^1", true)
	f.Add("web", "git+https://git.example/org/repo@charts?ref=v1&sparse=0", "1.0.0", false)
	f.Add("git::git@git.example:org/repo.git@charts/web?ref=main", "", "", false)
	f.Fuzz(func(t *testing.T, chart, repo, version string, devel bool) {
		ref, err := Parse(chart, repo, version, devel)
		if err != nil {
			require.NotEmpty(t, diag.Faults(err)[0].Field)
			return
		}
		require.NotEmpty(t, (&versions.NoMatchError{Wanted: ref.Wanted, Sorted: []string{"2.0.0-rc.1", "1.0.0"}}).Error())
		if ref.Path != "" {
			return
		}
		pin := lockfile.Pin{Version: "1.0.0", Digest: digest}
		if ref.Git != nil {
			pin.Commit = strings.Repeat("a", 40)
		}
		lock := lockfile.Lock{ref.Key(): pin}
		again, err := lockfile.Parse(lock.Marshal(), limits.Default())
		require.NoError(t, err)
		require.Equal(t, lock, again)
	})
}
