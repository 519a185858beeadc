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
          args: [{{ print "--log-level=" .Values.logLevel | quote }}]
          resources: {{- toYaml .Values.resources | nindent 12 }}
