apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  greeting: {{ printf "Hello, %s" .Values.audience | quote }}
