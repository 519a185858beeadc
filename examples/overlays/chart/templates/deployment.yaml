apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
    spec:
      containers:
        - name: shop
          image: example.com/shop:{{ .Chart.AppVersion }}
          args: [--log-level={{ .Values.logLevel }}]
          resources: {{- toYaml .Values.resources | nindent 12 }}
