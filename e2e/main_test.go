//go:build e2e

// Package e2e runs the built binary against the real programs that it works
// with. It needs Linux; `make e2e` installs the rest.
//
// The harness is in the files named harness_*:
//
//	run        command, run and result: run a program, and look at what it did
//	files      writeFiles, readFile, copyTree, glob, projectPath, sharedPath and docsExample
//	apiserver  sharedCluster and startCluster: a real kube-apiserver
//	registry   startRegistry: a real OCI registry, with a password and TLS if asked
//	image      newContainers: podman and buildah, and the project's image
//	tls        newAuthority: a private CA and its certificates
//	server     startServer and freeAddress: any other program that listens
package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var (
	// binary is the absolute path of helm-inflator. It is on PATH too.
	binary string
	// scratch is a folder that lasts as long as the run, for what tests share.
	scratch string
)

func TestMain(m *testing.M) {
	code, err := runTests(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func runTests(m *testing.M) (code int, err error) {
	if scratch, err = os.MkdirTemp("", "helm-inflator-e2e-"); err != nil {
		return 0, err
	}
	defer func() {
		stopSharedCluster()
		if err := os.RemoveAll(scratch); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
	}()
	binary = filepath.Join(scratch, "bin", "helm-inflator")
	if err := provideBinary(); err != nil {
		return 0, err
	}
	if err := isolateEnvironment(); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// provideBinary builds the project, unless E2E_BINARY names a build to test.
func provideBinary() error {
	if err := os.MkdirAll(filepath.Dir(binary), 0o755); err != nil {
		return err
	}
	if built := os.Getenv("E2E_BINARY"); built != "" {
		return os.Symlink(built, binary)
	}
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, "..")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the binary: %w\n%s", err, output)
	}
	return nil
}

// isolateEnvironment keeps every test away from the cluster, logins and
// settings of the person who runs it.
func isolateEnvironment() error {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "HELM_") {
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
	}
	settings := map[string]string{"PATH": filepath.Dir(binary) + string(os.PathListSeparator) + os.Getenv("PATH")}
	for _, name := range []string{
		"KUBECONFIG", "KUBECACHEDIR", "DOCKER_CONFIG",
		"HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELM_DATA_HOME", "HELM_INFLATOR_CACHE",
	} {
		settings[name] = filepath.Join(scratch, strings.ToLower(name))
	}
	for name, value := range settings {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}
