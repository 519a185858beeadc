apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {app: {{ .Release.Name | quote }} }
  template:
    metadata:
      labels: {app: {{ .Release.Name | quote }} }
    spec:
      containers:
      - name: main
        image: registry.k8s.io/pause:3.10
