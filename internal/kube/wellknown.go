package kube

import "slices"

// WellKnownClusterScoped reports whether a custom kind is known to have no
// namespace. Charts often ship objects of these kinds without their CRD, which
// another chart installs, so there is no other way to learn their scope.
func WellKnownClusterScoped(group, kind string) bool {
	return slices.Contains(clusterScopedKinds(group), kind)
}

func clusterScopedKinds(group string) []string {
	switch group {
	case "cert-manager.io":
		return []string{"ClusterIssuer"}
	case "gateway.networking.k8s.io":
		return []string{"GatewayClass"}
	}
	return nil
}
