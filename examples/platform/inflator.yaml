# cert-manager, then its issuers, then an application. The charts are small stand-ins, so that this builds offline.
apiVersion: inflator.krm/v1
kind: HelmChartInflator
metadata:
  name: platform
  annotations:
    config.kubernetes.io/local-config: "true"
spec:
  applier: argocd
  releases:
    cert-manager:
      chart: ./charts/cert-manager
      namespace: cert-manager
      createNamespace: true
    issuers:
      chart: ./charts/issuers
      namespace: cert-manager
      needs: [cert-manager]
    shop:
      chart: ./charts/shop
      namespace: shop
      createNamespace: true
      needs: [issuers]
