package kustomize

import (
	"github.com/helminflator/helm-inflator/internal/kube/object"
	"github.com/helminflator/helm-inflator/internal/kube/secret"
)

// withoutSecrets masks an error of kustomize, which quotes URLs, and the fields and whole objects of the charts' Secrets.
func (k *kustomizer) withoutSecrets(err error) error {
	var objects []object.Object
	for _, output := range k.result.Outputs {
		objects = append(objects, output.Objects()...)
	}
	return secret.WithoutLogins(secret.WithoutData(err, objects))
}
