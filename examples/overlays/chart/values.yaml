replicaCount: 1
logLevel: info
metrics:
  enabled: false
resources:
  limits:
    cpu: 500m
    memory: 256Mi
