package api

// Placement says which clusters get a release, and how it differs between them.
type Placement struct {
	Clusters       []string            `json:"clusters,omitempty" doc:"Cluster names. ANDed with selector."`
	Selector       *LabelSelector      `json:"selector,omitempty" doc:"Cluster labels. An empty selector is every cluster."`
	Exclude        []string            `json:"exclude,omitempty" doc:"Clusters that never get the release."`
	Weights        map[string]int      `json:"weights,omitempty" doc:"Karmada only: divide the replicas between clusters."`
	Overrides      map[string]Override `json:"overrides,omitempty" doc:"Differences for some clusters, merged in key order."`
	Inventory      string              `json:"inventory,omitempty" doc:"Path of a file that lists the clusters."`
	ValuesTemplate string              `json:"valuesTemplate,omitempty" doc:"A Go template of values, run for each cluster of the inventory."`
}

// Override changes a release on the clusters that it names or selects.
type Override struct {
	Clusters    []string       `json:"clusters,omitempty" doc:"Cluster names. ANDed with selector."`
	Selector    *LabelSelector `json:"selector,omitempty" doc:"Cluster labels."`
	Version     string         `json:"version,omitempty" doc:"The chart version on these clusters."`
	ValuesFiles []string       `json:"valuesFiles,omitempty" doc:"More values files on these clusters."`
	Values      Values         `json:"values,omitempty" doc:"More values on these clusters."`
	KubeVersion string         `json:"kubeVersion,omitempty" doc:"The Kubernetes version of these clusters."`
	APIVersions []string       `json:"apiVersions,omitempty" doc:"More APIs that these clusters serve."`
}

// LabelSelector is Kubernetes' label selector.
type LabelSelector struct {
	MatchLabels      map[string]string `json:"matchLabels,omitempty" doc:"Labels that must have these values."`
	MatchExpressions []LabelExpression `json:"matchExpressions,omitempty" doc:"Conditions that must all hold."`
}

// LabelExpression is one condition on a label.
type LabelExpression struct {
	Key      string   `json:"key" doc:"The label."`
	Operator string   `json:"operator" enum:"In,NotIn,Exists,DoesNotExist" doc:"How the label is tested."`
	Values   []string `json:"values,omitempty" doc:"The values for In and NotIn."`
}
