apiVersion: inflator.krm/v1
kind: HelmChartInflator
metadata:
  name: shop
spec:
  chart: //examples/overlays/chart
  namespace: shop
  valuesFiles: []
