apiVersion: v1
data:
  greeting: Hello from a tree
kind: ConfigMap
metadata:
  name: web
  namespace: shop
