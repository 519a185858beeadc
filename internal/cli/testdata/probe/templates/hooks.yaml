{{- range list "test" "pre-install" "pre-delete" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $.Release.Name }}-{{ . }}
  namespace: {{ $.Release.Namespace }}
  annotations:
    helm.sh/hook: {{ . }}
{{- end }}
