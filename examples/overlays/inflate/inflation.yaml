apiVersion: inflator.krm/v1
kind: Inflation
metadata:
  name: charts
