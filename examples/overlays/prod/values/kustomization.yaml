apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  # A strategic-merge patch would consume the null in values.yaml, and replace the list of files.
  - target: {kind: HelmChartInflator, name: shop}
    patch: |
      - op: add
        path: /spec/valuesFiles/-
        value: //examples/overlays/prod/values/values.yaml
