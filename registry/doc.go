// Package registry turns a reference to a Helm chart into its verified files.
//
// A chart comes from a local folder or archive, the URL of an archive, an HTTP repository or an OCI registry.
// The reference is untrusted: paths stay inside the root, and credentials, mirrors, the allow-list and the limits
// come from the operator's environment alone. The nearest helm-inflator.lock pins every download by content.
package registry
