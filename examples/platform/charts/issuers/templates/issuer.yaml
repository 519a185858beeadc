apiVersion: cert-manager.example.com/v1
kind: ClusterIssuer
metadata:
  name: self-signed
spec:
  selfSigned: {}
