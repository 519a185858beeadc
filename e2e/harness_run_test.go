//go:build e2e

package e2e

import (
	"context"
	"errors"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// commandTimeout ends a command that hangs, and leaves room for a cold compile.
const commandTimeout = 10 * time.Minute

// command says where and how programs run. The zero value is ready to use.
//
//	out := command{Dir: dir}.ok(t, "kustomize", "build", ".")
type command struct {
	Dir   string
	Env   []string // NAME=value, on top of the test's own environment
	Stdin string
}

// result is what a finished program left.
type result struct {
	Stdout, Stderr string
	ExitCode       int
}

// run runs a program in the current folder, and returns its stdout. It must succeed.
func run(t testing.TB, program string, args ...string) string {
	t.Helper()
	return command{}.ok(t, program, args...)
}

// ok runs a program that must succeed, and returns its stdout.
func (c command) ok(t testing.TB, program string, args ...string) string {
	t.Helper()
	done := c.try(t, program, args...)
	require.Zerof(t, done.ExitCode, "%s %q failed\nstderr:\n%s\nstdout:\n%.4000s", program, args, done.Stderr, done.Stdout)
	return done.Stdout
}

// fails runs a program that must exit with an error.
func (c command) fails(t testing.TB, program string, args ...string) result {
	t.Helper()
	done := c.try(t, program, args...)
	require.NotZerof(t, done.ExitCode, "%s %q succeeded\nstderr:\n%s\nstdout:\n%.4000s", program, args, done.Stderr, done.Stdout)
	return done
}

// try runs a program, whatever its exit code. A program that is not installed
// fails the test. Each test and subtest has a chart cache of its own.
func (c command) try(t testing.TB, program string, args ...string) result {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()

	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = c.Dir
	cmd.Env = append(cmd.Environ(), "HELM_INFLATOR_CACHE="+filepath.Join(scratch, "cache", url.PathEscape(t.Name())))
	cmd.Env = append(cmd.Env, c.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.Stdin), &stdout, &stderr
	cmd.WaitDelay = 5 * time.Second

	err := cmd.Run()
	require.NoErrorf(t, ctx.Err(), "%s %q did not finish\nstderr:\n%s", program, args, stderr.String())
	if exit := new(exec.ExitError); !errors.As(err, &exit) {
		require.NoError(t, err, "`make e2e` installs the programs that these tests need")
	}
	return result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode()}
}
