# Adds helm-inflator to Argo CD's repo server. docs/argocd.md shows how to use it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: sidecar.yaml
    # Argo CD's own manifests and its Helm chart both set this label, whatever they name the Deployment.
    target:
      kind: Deployment
      labelSelector: app.kubernetes.io/component=repo-server
