apiVersion: v1
kind: Namespace
metadata:
  labels:
    name: shop
  name: shop
