package address

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPrefixCovers(t *testing.T) {
	for _, c := range []struct {
		prefix, url string
		want        bool
	}{
		{"https://host.example/a", "HTTPS://Host.Example:443/a/b", true},
		{"https://host.example/a/", "https://host.example//a", true},
		{"https://host.example/g%2Fp", "https://host.example/g%2fp/x", true},
		{"host.example:5000/a", "oci://host.example:5000/a/b", true},
		{"https://host.example/a", "https://host.example/ab", false},
		{"https://host.example/a", "https://host.example/a/../b", false},
		{"https://host.example/a", "https://host.example/a%2Fb", false},
		{"https://host.example/a", "https://host.example/b?/a", false},
		{"https://host.example", "http://host.example", false},
		{"https://host.example", "https://host.example:8443", false},
		{"https://host.example", "https://host.example.evil.example", false},
	} {
		prefix, err := ParsePrefix(c.prefix)
		require.NoError(t, err)
		u, err := Parse(c.url)
		require.NoError(t, err)
		assert.Equal(t, c.want, prefix.Covers(u), c)
	}
}

func TestDisguisedDotsAreRefused(t *testing.T) {
	for _, path := range []string{"%2e%2e/b", "..%2fb", "..%5cb", "..;/b"} {
		_, err := Parse("https://host.example/a/" + path)
		assert.Error(t, err, path)
	}
}

func TestScrub(t *testing.T) {
	assert.EqualError(t, Scrub(errors.New(`GET "https://u:p@host.example/a@sha256:1?sig=x": bad`)), `GET "https://host.example/a@sha256:1": bad`)
}

func FuzzURL(f *testing.F) {
	for _, seed := range []string{"https://h.example/a/../b/?q=1#f", "oci://[::1]:5000/a@sha256:0", "git@h.example:a/b.git//c?ref=d", "http://h.example:80/%2e/a%2Fb", "h.example/a", "oci://::"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ParseGit(text)
		_, _ = ParsePrefix(text)
		u, err := Parse(text)
		if err != nil {
			return
		}
		again, err := Parse(u.String())
		require.NoError(t, err)
		assert.Equal(t, u.Redacted(), again.Redacted())
		assert.True(t, u.AsPrefix().Covers(u.Join("x")))
		assert.NotContains(t, strings.Split(u.Path(), "/"), "..")
	})
}
