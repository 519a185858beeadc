package remote

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	orasremote "oras.land/oras-go/v2/registry/remote"

	"github.com/helminflator/helm-inflator/registry/internal/transport"
	"github.com/helminflator/helm-inflator/registry/internal/verify"
)

const (
	payloadLayer        = "application/vnd.dev.cosign.simplesigning.v1+json"
	bundleLayerPrefix   = "application/vnd.dev.sigstore.bundle"
	signatureAnnotation = "dev.cosignproject.cosign/signature"

	mostSignatures   = 100
	largestSignature = 1 << 20
)

// cosignEvidence gathers the signatures of a manifest: from the tag sha256-<hex>.sig, and from its referrers.
func (r *registry) cosignEvidence(ctx context.Context, subject manifest) ([]byte, error) {
	referrers, referrersErr := r.referrers(ctx, subject)
	evidence := verify.Evidence{Version: verify.EvidenceVersion, Manifest: subject.raw}
	for _, name := range append(referrers, strings.Replace(string(subject.descriptor.Digest), ":", "-", 1)+".sig") {
		holder, err := r.manifest(ctx, name)
		if transport.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		for _, layer := range holder.Layers {
			if err := r.addSignature(ctx, &evidence, layer); err != nil {
				return nil, err
			}
		}
	}
	// Some registries answer the referrers API with an error, which matters only if nothing else was found.
	if referrersErr != nil && len(evidence.Payloads)+len(evidence.Bundles) == 0 {
		return nil, referrersErr
	}
	return json.MarshalIndent(evidence, "", "  ")
}

// referrers returns the digests of the manifests that may be signatures. Their listed type does not settle it:
// in the tag that stands in for the API, cosign lists a bundle as empty.
func (r *registry) referrers(ctx context.Context, subject manifest) (digests []string, err error) {
	err = r.call(func(repo *orasremote.Repository) error {
		return repo.Referrers(ctx, subject.descriptor, "", func(page []ocispec.Descriptor) error {
			for _, referrer := range page {
				kind := referrer.ArtifactType
				if kind == "" || strings.HasPrefix(kind, "application/vnd.oci.") || strings.HasPrefix(kind, "application/vnd.dev.") {
					digests = append(digests, string(referrer.Digest))
				}
			}
			return nil
		})
	})
	slices.Sort(digests) // so that vendoring twice writes the same file
	return digests[:min(len(digests), mostSignatures)], err
}

func (r *registry) addSignature(ctx context.Context, evidence *verify.Evidence, layer ocispec.Descriptor) error {
	isBundle := strings.HasPrefix(layer.MediaType, bundleLayerPrefix)
	if !isBundle && layer.MediaType != payloadLayer || layer.Size > largestSignature || len(evidence.Payloads)+len(evidence.Bundles) >= mostSignatures {
		return nil
	}
	data, err := r.blob(ctx, layer)
	if err != nil {
		return err
	}
	if isBundle {
		evidence.Bundles = append(evidence.Bundles, data)
	} else if signature, err := base64.StdEncoding.DecodeString(layer.Annotations[signatureAnnotation]); err == nil {
		evidence.Payloads = append(evidence.Payloads, verify.SignedPayload{Payload: data, Signature: signature})
	}
	return nil
}
