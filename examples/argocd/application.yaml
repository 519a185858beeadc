apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: web
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/deploy.git
    targetRevision: main
    path: apps/web
    plugin:
      name: helm-inflator
      parameters:
        - name: valuesFiles
          array: [production.yaml]
        - name: values
          string: |
            replicaCount: 3
  destination:
    server: https://kubernetes.default.svc
    namespace: shop
  syncPolicy:
    syncOptions:
      - CreateNamespace=true
      # Many charts' CRDs are too large for a client-side apply.
      - ServerSideApply=true
