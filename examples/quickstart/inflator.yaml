apiVersion: inflator.krm/v1
kind: HelmChartInflator
metadata:
  name: hello
spec:
  chart: ./chart
  namespace: apps
  values:
    replicaCount: 2
