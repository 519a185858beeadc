apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      containers:
        - name: operator
          image: registry.example.com/tracing-operator:{{ .Chart.AppVersion }}
---
apiVersion: tracing.example.com/v1
kind: Collector
metadata:
  name: default
spec:
  sampling: 0.1
