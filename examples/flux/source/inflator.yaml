apiVersion: inflator.krm/v1
kind: HelmChartInflator
metadata:
  name: web
spec:
  chart: ./chart
  namespace: shop
  createNamespace: true
  values:
    greeting: Hello from a tree
