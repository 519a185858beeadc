# Reads the tree that `helm-inflator build examples/flux/source -o examples/flux/rendered` writes.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: web
  namespace: flux-system
spec:
  interval: 10m
  sourceRef:
    kind: GitRepository
    name: flux-system
  path: ./examples/flux/rendered
  prune: true
  wait: true
  timeout: 5m
