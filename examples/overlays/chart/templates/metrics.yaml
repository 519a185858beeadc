{{- if .Values.metrics.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-metrics
spec:
  selector:
    app: {{ .Release.Name }}
  ports:
    - {name: metrics, port: 9090}
{{- end }}
