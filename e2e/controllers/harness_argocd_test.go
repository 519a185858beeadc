//go:build e2e

package controllers

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/helminflator/helm-inflator/e2e/internal/harness"
	"github.com/helminflator/helm-inflator/internal/kube/object"
)

// argoCD is Argo CD's repo server and application controller, and our plugin under its plugin server.
// It lives in the namespace argocd of the cluster that it deploys to, which it knows by the name "test".
type argoCD struct {
	Cluster *cluster
	// Repository is for the Applications' sources.
	Repository *repository
	// RepoServer is the address of that server, which speaks plain text.
	RepoServer string
	// Redis is the address of the servers' cache.
	Redis string
	// Plugin is the sidecar, whose log has the plugin's warnings.
	Plugin *harness.Server

	dir string
	env []string
}

// startArgoCD gives pluginEnv, as NAME=value, to the sidecar.
func startArgoCD(t testing.TB, c *cluster, pluginEnv ...string) *argoCD {
	t.Helper()
	dir, err := os.MkdirTemp("", "argocd-") // The path of a socket must be short.
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	a := &argoCD{Cluster: c, Repository: startRepository(t), RepoServer: harness.FreeAddress(t), dir: dir, env: []string{
		"KUBECONFIG=" + c.Kubeconfig, "TMPDIR=" + dir, "ARGOCD_PLUGINSOCKFILEPATH=" + dir, "ARGOCD_ASK_PASS_SOCK=" + dir + "/ask-pass",
		"ARGOCD_GPG_ENABLED=false", "ARGOCD_SSH_DATA_PATH=" + dir, "ARGOCD_TLS_DATA_PATH=" + dir, "ARGOCD_SYNC_WAVE_DELAY=0",
	}}
	a.configure(t)
	redis := harness.FreeAddress(t)
	a.Redis = redis
	startServer(t, nil, "redis-server", "--bind", "127.0.0.1", "--port", portOf(t, redis), "--save", "").WaitUntil(t, listens("tcp", redis))
	a.Plugin = a.start(t, pluginEnv, "argocd-cmp-server", "--config-dir-path", harness.ProjectPath(t, "argocd"))
	repoServer := a.start(t, nil, "argocd-repo-server", "--address=127.0.0.1", "--port", portOf(t, a.RepoServer), "--disable-tls",
		"--redis", redis, "--metrics-port", portOf(t, harness.FreeAddress(t)))
	a.start(t, nil, "argocd-application-controller", "--namespace=argocd", "--repo-server", a.RepoServer, "--repo-server-plaintext",
		"--redis", redis, "--metrics-port", portOf(t, harness.FreeAddress(t)), "--loglevel=warn")
	a.Plugin.WaitUntil(t, listens("unix", filepath.Join(dir, "helm-inflator.sock")))
	repoServer.WaitUntil(t, listens("tcp", a.RepoServer))
	return a
}

func portOf(t testing.TB, address string) string {
	_, port, err := net.SplitHostPort(address)
	require.NoError(t, err)
	return port
}

// start runs one of the servers in the argocd binary, such as argocd-applicationset-controller.
func (a *argoCD) start(t testing.TB, env []string, server string, args ...string) *harness.Server {
	t.Helper()
	program, err := exec.LookPath("argocd")
	require.NoError(t, err, "`make controllers` installs it")
	require.NoError(t, os.Symlink(program, filepath.Join(a.dir, server)))
	return startServer(t, slices.Concat(a.env, env), filepath.Join(a.dir, server), args...)
}

func (a *argoCD) configure(t testing.TB) {
	c := a.Cluster
	login, err := json.Marshal(map[string]map[string][]byte{"tlsClientConfig": {
		"caData":   []byte(harness.ReadFile(t, c.CA.CertFile)),
		"certData": []byte(harness.ReadFile(t, c.Admin.CertFile)),
		"keyData":  []byte(harness.ReadFile(t, c.Admin.KeyFile)),
	}})
	require.NoError(t, err)
	c.apply(t, schemalessCRD("argoproj.io", "v1alpha1", "Application", "applications", "Namespaced", false)+
		schemalessCRD("argoproj.io", "v1alpha1", "ApplicationSet", "applicationsets", "Namespaced", true)+
		schemalessCRD("argoproj.io", "v1alpha1", "AppProject", "appprojects", "Namespaced", false)+fmt.Sprintf(`---
{apiVersion: v1, kind: Namespace, metadata: {name: argocd}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}
data:
  cluster.inClusterEnabled: "false"
  # cert-manager's pods do not really run.
  resource.customizations.health.cert-manager.io_Certificate: return {status = "Healthy"}
  resource.customizations.health.cert-manager.io_Issuer: return {status = "Healthy"}
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}
stringData: {server.secretkey: test}
---
apiVersion: v1
kind: Secret
metadata: {name: cluster, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster}}
stringData: {name: test, server: %q, config: %q}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default, namespace: argocd}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
`, c.URL, login))
}

func (a *argoCD) applications() dynamic.ResourceInterface {
	return a.Cluster.Dynamic.Resource(schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"}).Namespace("argocd")
}

// create makes an Application that syncs and prunes by itself. Its source is the YAML fields in source, such as
// "path: web", on the branch main of the repository.
func (a *argoCD) create(t testing.TB, name, namespace, source string) {
	t.Helper()
	a.Cluster.apply(t, fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %s, namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io]}
spec:
  project: default
  source: {repoURL: %q, targetRevision: main, %s}
  destination: {name: test, namespace: %q}
  syncPolicy: {automated: {prune: true}}
`, name, a.Repository.URL, source, namespace))
}

// refresh has Argo CD look at the repository now, and returns the Application once it has.
func (a *argoCD) refresh(t testing.TB, name string) object.Object {
	t.Helper()
	_, err := a.applications().Patch(t.Context(), name, types.MergePatchType,
		[]byte(`{"metadata":{"annotations":{"argocd.argoproj.io/refresh":"normal"}}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	return a.awaitApplication(t, name, func(app object.Object) bool { return app.Annotation("argocd.argoproj.io/refresh") == "" })
}

// awaitSynced refreshes an Application, and returns it once it is synced to a commit and healthy.
func (a *argoCD) awaitSynced(t testing.TB, name, commit string) object.Object {
	t.Helper()
	a.refresh(t, name)
	return a.awaitApplication(t, name, func(app object.Object) bool {
		phase := app.Text("status", "operationState", "phase")
		return app.Text("status", "sync", "revision") == commit && app.Text("status", "sync", "status") == "Synced" &&
			app.Text("status", "health", "status") == "Healthy" && app["operation"] == nil && (phase == "" || phase == "Succeeded")
	})
}

func (a *argoCD) awaitApplication(t testing.TB, name string, done func(object.Object) bool) (app object.Object) {
	t.Helper()
	eventually(t, func() error {
		found, err := a.applications().Get(t.Context(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if app = found.Object; done(app) {
			return nil
		}
		var unsynced []string
		for _, resource := range app.Maps("status", "resources") {
			if resource.Text("status") == "OutOfSync" {
				unsynced = append(unsynced, resource.Text("kind")+" "+resource.Text("name"))
			}
		}
		return fmt.Errorf("the Application %s is %s %q and %s; operation: %s %s; conditions: %v", name,
			app.Text("status", "sync", "status"), unsynced, app.Text("status", "health", "status"),
			app.Text("status", "operationState", "phase"), app.Text("status", "operationState", "message"), app.Get("status", "conditions"))
	})
	return app
}

// remove deletes an Application with its objects.
func (a *argoCD) remove(t testing.TB, name string) {
	t.Helper()
	a.releaseHooks(t, name)
	a.Cluster.kubectl(t, "", "delete", "applications.argoproj.io", name, "--namespace=argocd", "--timeout", timeout.String())
}

// releaseHooks removes Argo CD's own finalizer from the hooks of a finished sync. Argo CD leaves it on a hook that its
// cache has not seen yet, and a deletion then waits forever: https://github.com/argoproj/argo-cd/issues/29464.
func (a *argoCD) releaseHooks(t testing.TB, name string) {
	t.Helper()
	app := a.awaitApplication(t, name, func(app object.Object) bool { return app["operation"] == nil })
	for _, hook := range app.Maps("status", "operationState", "syncResult", "resources") {
		if hook.Text("hookType") == "" {
			continue
		}
		target := []string{hook.Text("kind") + "." + hook.Text("group"), hook.Text("name"), "--namespace", hook.Text("namespace")}
		for _, live := range a.Cluster.get(t, target...) {
			finalizers, _ := live.Get("metadata", "finalizers").([]any)
			if i := slices.Index(finalizers, any("argocd.argoproj.io/hook-finalizer")); i >= 0 {
				t.Logf("Argo CD has left its finalizer on %s", live.ID())
				patch := fmt.Sprintf(`--patch=[{"op": "remove", "path": "/metadata/finalizers/%d"}]`, i)
				a.Cluster.kubectl(t, "", slices.Concat([]string{"patch", "--type=json", patch}, target)...)
			}
		}
	}
}
