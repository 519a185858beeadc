apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - patch: |
      apiVersion: inflator.krm/v1
      kind: HelmChartInflator
      metadata: {name: shop}
      spec:
        namespace: shop-dev
        values:
          logLevel: debug
