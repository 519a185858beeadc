// Package function is helm-inflator as a KRM function. It holds what differs between kustomize and kpt.
package function
