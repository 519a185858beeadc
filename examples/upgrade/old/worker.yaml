apiVersion: inflator.krm/v1
kind: HelmChartInflator
metadata:
  name: worker
spec:
  chart: ./chart
  namespace: jobs
  values:
    replicaCount: 3
