# Argo CD's sidecar reads this from /home/argocd/cmp-server/config/plugin.yaml. See docs/argocd.md.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: helm-inflator
spec:
  # There is no version here, because Applications would have to name it.
  generate:
    command: [helm-inflator, argocd, generate]
  discover:
    find:
      command: [helm-inflator, argocd, discover]
  parameters:
    dynamic:
      command: [helm-inflator, argocd, parameters]
