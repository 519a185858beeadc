apiVersion: inflator.krm/v1
kind: HelmChartInflator
metadata:
  name: web
spec:
  repo: oci://registry.example/charts
  chart: web
  version: ^1
  valuesFiles: [https://files.example/values.yaml]
  verify: {keyring: keys.asc, cosignKey: cosign.pub}
