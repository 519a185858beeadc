worker:
  replicaCount: 1
