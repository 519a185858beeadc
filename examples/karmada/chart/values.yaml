replicaCount: 1
ui:
  message: Hello
