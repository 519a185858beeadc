apiVersion: inflator.krm/v1
kind: HelmChartInflator
metadata:
  name: greeter
  annotations:
    config.kubernetes.io/local-config: "true"
spec:
  chart: ./chart
  namespace: apps
  outputPath: greeter.yaml
  values:
    audience: kpt
