apiVersion: inflator.krm/v1
kind: HelmChartInflator
metadata:
  name: shop
spec:
  chart: ./chart
  namespace: shop
  createNamespace: true
  values:
    replicaCount: 3
  placement:
    clusters: [member1, member2]
    overrides:
      small:
        clusters: [member2]
        values:
          replicaCount: 1
          ui:
            message: Hello from the edge
