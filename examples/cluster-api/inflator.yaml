# A network plugin on every Cluster API cluster, with each one's pod CIDR.
#   kubectl get clusters -n fleet -o yaml > examples/cluster-api/clusters.yaml
#   helm-inflator build examples/cluster-api | kubectl --context management apply -f -
apiVersion: inflator.krm/v1
kind: HelmChartInflator
metadata:
  name: network
spec:
  chart: ./chart
  namespace: network-system
  createNamespace: true
  placement:
    selector: {}
    inventory: clusters.yaml
    valuesTemplate: |
      installation:
        calicoNetwork:
          ipPools:
            - cidr: {{ index .Cluster.spec.clusterNetwork.pods.cidrBlocks 0 }}
---
apiVersion: inflator.krm/v1
kind: Propagation
metadata:
  name: network
spec:
  to: cluster-api
