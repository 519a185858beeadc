apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  podCIDR: {{ (required "a pool is needed" (first .Values.installation.calicoNetwork.ipPools)).cidr }}
---
apiVersion: apps/v1
kind: DaemonSet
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
      hostNetwork: true
      tolerations:
        - operator: Exists
      containers:
        - name: agent
          image: registry.example.com/network-agent:{{ .Chart.AppVersion }}
          envFrom:
            - configMapRef:
                name: {{ .Release.Name }}
