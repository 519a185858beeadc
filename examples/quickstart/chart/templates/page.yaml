apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  index.html: {{ printf "%s from %s" .Values.greeting .Release.Namespace | quote }}
