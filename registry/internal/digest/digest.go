// Package digest names content by its SHA-256, written as "sha256:" and 64 hex digits.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
)

const prefix = "sha256:"

// Of returns the digest of data.
func Of(data []byte) string {
	sum := sha256.Sum256(data)
	return prefix + hex.EncodeToString(sum[:])
}

// Parse reads a digest, in either case and with or without its prefix, as sha256sum and indexes print it.
func Parse(text string) (string, error) {
	digits := Hex(strings.ToLower(strings.TrimSpace(text)))
	if sum, err := hex.DecodeString(digits); err != nil || len(sum) != sha256.Size {
		return "", fmt.Errorf("%.80q is not sha256: and 64 hex digits", text)
	}
	return prefix + digits, nil
}

// Hex returns the digits of a digest.
func Hex(digest string) string { return strings.TrimPrefix(digest, prefix) }
