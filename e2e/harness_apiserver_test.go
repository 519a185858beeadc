//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// apiServer is a real kube-apiserver with its etcd, serving the default APIs.
// No controller runs: pods never start, and a deleted namespace never goes.
type apiServer struct {
	URL        string
	Kubeconfig string       // path of an administrator's kubeconfig
	Client     *http.Client // logged in as that administrator
	servers    []*server
}

var (
	sharedClusterOnce sync.Once
	sharedAPIServer   apiServer
)

// sharedCluster returns the cluster of the whole run, and starts it for the
// first test that asks. Keep to namespaces and names of your own in it.
func sharedCluster(t testing.TB) *apiServer {
	t.Helper()
	sharedClusterOnce.Do(func() {
		dir := filepath.Join(scratch, "cluster")
		require.NoError(t, os.Mkdir(dir, 0o755))
		sharedAPIServer.start(t, dir, "kube-apiserver")
	})
	require.NotEmpty(t, sharedAPIServer.Kubeconfig, "the shared cluster failed to start in an earlier test")
	return &sharedAPIServer
}

func stopSharedCluster() { sharedAPIServer.stop() }

// startCluster starts a cluster for one test alone. The program is
// "kube-apiserver", or the name of another version of it.
func startCluster(t testing.TB, program string) *apiServer {
	t.Helper()
	dir, cluster := t.TempDir(), new(apiServer)
	t.Cleanup(cluster.stop)
	cluster.start(t, dir, program)
	return cluster
}

// env returns the setting that points kubectl, helm and kpt at the cluster, for command.Env.
func (a *apiServer) env() []string { return []string{"KUBECONFIG=" + a.Kubeconfig} }

// kubectl runs a kubectl command that must succeed, and returns its stdout.
func (a *apiServer) kubectl(t testing.TB, stdin string, args ...string) string {
	t.Helper()
	return command{Env: a.env(), Stdin: stdin}.ok(t, "kubectl", args...)
}

// awaitCRDs waits until the CRDs that kubectl's arguments name are served. kubectl wait alone fails on a CRD that
// has no conditions yet.
func (c command) awaitCRDs(t testing.TB, which ...string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		waited := c.try(t, "kubectl", append([]string{"wait", "--for=condition=Established"}, which...)...)
		if waited.ExitCode == 0 {
			return
		}
		require.True(t, time.Now().Before(deadline), waited.Stderr)
	}
}

func (a *apiServer) start(t testing.TB, dir, program string) {
	t.Helper()
	etcdURL, peerURL := "http://"+freeAddress(t), "http://"+freeAddress(t)
	etcd := startServer(t, dir, "etcd", "--data-dir=etcd-data",
		"--listen-client-urls="+etcdURL, "--advertise-client-urls="+etcdURL,
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL)
	a.servers = append(a.servers, etcd)
	etcd.waitUntil(t, func() bool { return statusOf(http.DefaultClient, etcdURL+"/health") == http.StatusOK })

	ca := newAuthority(t, dir)
	serving, admin := ca.issue(t, "apiserver"), ca.issue(t, "admin", "system:masters")
	address := freeAddress(t)
	host, port, err := net.SplitHostPort(address)
	require.NoError(t, err)
	a.URL, a.Client = "https://"+address, ca.client(admin)

	api := startServer(t, dir, program, "--etcd-servers="+etcdURL,
		"--bind-address="+host, "--advertise-address="+host, "--secure-port="+port,
		"--tls-cert-file="+serving.CertFile, "--tls-private-key-file="+serving.KeyFile,
		"--client-ca-file="+ca.CertFile, "--anonymous-auth=false", "--authorization-mode=RBAC",
		"--service-account-issuer="+a.URL,
		"--service-account-key-file="+serving.KeyFile, "--service-account-signing-key-file="+serving.KeyFile,
		"--service-cluster-ip-range=10.96.0.0/16", "--endpoint-reconciler-type=none", "--allow-privileged",
		// These wait for controllers and call webhooks, and neither runs here.
		"--disable-admission-plugins=ServiceAccount,MutatingAdmissionWebhook,ValidatingAdmissionWebhook")
	a.servers = append(a.servers, api)
	api.waitUntil(t, func() bool {
		return statusOf(a.Client, a.URL+"/readyz") == http.StatusOK &&
			statusOf(a.Client, a.URL+"/api/v1/namespaces/default") == http.StatusOK
	})

	kubeconfig := filepath.Join(dir, "kubeconfig")
	require.NoError(t, os.WriteFile(kubeconfig, fmt.Appendf(nil, `apiVersion: v1
kind: Config
current-context: e2e
contexts: [{name: e2e, context: {cluster: e2e, user: admin}}]
clusters: [{name: e2e, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: admin, user: {client-certificate: %q, client-key: %q}}]
`, a.URL, ca.CertFile, admin.CertFile, admin.KeyFile), 0o600))
	a.Kubeconfig = kubeconfig
}

func (a *apiServer) stop() {
	for _, s := range slices.Backward(a.servers) {
		s.stop()
	}
}
