# One application on two Karmada members, with other values on each.
#   helm-inflator build examples/karmada | kubectl --context karmada apply -f -
generators:
  - inflator.yaml
transformers:
  - propagation.yaml
images:
  - name: ghcr.io/stefanprodan/podinfo
    newName: registry.example.com/podinfo
