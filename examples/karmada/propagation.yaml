apiVersion: inflator.krm/v1
kind: Propagation
metadata:
  name: shop
spec:
  to: karmada
