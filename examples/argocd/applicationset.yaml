# One Application for each production cluster. Each gets what the placement gives its cluster, with its overrides.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: shop
  namespace: argocd
spec:
  goTemplate: true
  generators:
    - clusters:
        selector:
          matchLabels:
            env: production
  template:
    metadata:
      name: shop-{{ .nameNormalized }}
    spec:
      project: default
      source:
        repoURL: https://git.example.com/platform/deploy.git
        targetRevision: main
        path: examples/karmada
        plugin:
          name: helm-inflator
          parameters:
            - name: cluster
              string: '{{ .name }}'
            # List each label that a selector of the placement tests. With an inventory, leave this out.
            - name: clusterLabels
              map:
                tier: '{{ index .metadata.labels "tier" }}'
      destination:
        server: '{{ .server }}'
        namespace: shop
