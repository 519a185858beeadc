apiVersion: v1
kind: List
items:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    metadata:
      name: east
      namespace: fleet
      labels:
        cluster.x-k8s.io/cluster-name: east
    spec:
      clusterNetwork:
        pods:
          cidrBlocks: [10.10.0.0/16]
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    metadata:
      name: west
      namespace: fleet
      labels:
        cluster.x-k8s.io/cluster-name: west
    spec:
      clusterNetwork:
        pods:
          cidrBlocks: [10.20.0.0/16]
