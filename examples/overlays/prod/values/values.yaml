replicaCount: 3
resources:
  limits:
    cpu: null
