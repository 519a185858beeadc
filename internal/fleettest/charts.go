package fleettest

// App is the chart in testdata/app, once it is copied to the folder app.
var App = Chart{Path: "./app", TemplateKey: "podAnnotations", Releases: 2, Changes: []map[string]any{
	{"replicas": 2},
	{"replicas": 3, "job": true},
	{"env": fields{"A": "1"}, "rbac": true},
	{"annotations": fields{"a.example.com/b~c": "d"}},
	{"annotations": fields{"e": "f"}, "hostNetwork": true},
	{"config": fields{"a": nil, "c": "d"}, "collector": true},
	{"config": fields{"a": nil}},
	{"strategy": fields{"type": "Recreate"}},
	{"strategy": nil, "account": false},
	{"service": fields{"enabled": false}},
	{"service": fields{"type": "ClusterIP"}, "podAnnotations": fields{"g": "h"}},
}}
