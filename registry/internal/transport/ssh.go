package transport

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/helminflator/helm-inflator/internal/lib/limits"
	"github.com/helminflator/helm-inflator/registry/internal/errdef"
	"github.com/helminflator/helm-inflator/registry/internal/uploadpack"
)

// overSSH runs git-upload-pack on the session's server.
func (s *Session) overSSH(ctx context.Context, talk func(uploadpack.Conn) error) (err error) {
	if err := s.network.Policy.Allow(s.home); err != nil {
		return &Error{Cause: err}
	}
	release, err := s.network.acquire(ctx, s.home.Host())
	if err != nil {
		return err
	}
	defer release()
	ctx, watchdog, stop := s.network.Limits.Watch(ctx)
	defer stop()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()
	client, err := s.dialSSH(ctx)
	if err != nil {
		return err
	}
	command, err := client.NewSession()
	if err != nil {
		return err
	}
	// A server that refuses the variable speaks version 0.
	_ = command.Setenv("GIT_PROTOCOL", "version=2")
	complaint := new(prefixWriter)
	command.Stderr = complaint
	input, inputErr := command.StdinPipe()
	output, outputErr := command.StdoutPipe()
	quoted := "'" + strings.ReplaceAll(s.home.SSHPath(), "'", `'\''`) + "'"
	if err := cmp.Or(inputErr, outputErr, command.Start(uploadPack+" "+quoted)); err != nil {
		return err
	}
	capped := &io.LimitedReader{R: watchdog.Body(io.NopCloser(output)), N: s.network.room(s.limit) + 1}
	switch err = talk(sshConn{input, bufio.NewReader(capped)}); {
	case err == nil:
		return nil
	case capped.N <= 0:
		return s.network.Limits.Exceeded(s.limit, "its size")
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		_ = command.Wait() // for the complaint, which says more than the exit status
		err = fmt.Errorf("the server hung up, and says %q", bytes.TrimSpace(complaint.data))
		if capped.N > s.network.room(s.limit) {
			return errdef.Mark(errdef.ErrNotFound, fmt.Errorf("%w: there is no such repository, or the key may not read it", err))
		}
	}
	return err
}

// dialSSH connects and logs in. The connection ends with ctx.
func (s *Session) dialSSH(ctx context.Context) (*ssh.Client, error) {
	host := net.JoinHostPort(s.home.Std().Hostname(), cmp.Or(s.home.Std().Port(), "22"))
	identity, err := s.network.Keychain.SSH(ctx, s.home, s.access, host)
	if err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", host)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	secured, channels, requests, err := ssh.NewClientConn(conn, host, identity.Config)
	if err != nil {
		return nil, identity.Explain(err)
	}
	s.note(s.home, s.access, "")
	return ssh.NewClient(secured, channels, requests), nil
}

type sshConn struct {
	input  io.Writer
	output *bufio.Reader
}

func (c sshConn) Greeting() *bufio.Reader { return c.output }

func (c sshConn) Send(request string) (*bufio.Reader, error) {
	_, err := io.WriteString(c.input, request)
	return c.output, err
}

// prefixWriter keeps the start of what it is given.
type prefixWriter struct{ data []byte }

func (w *prefixWriter) Write(p []byte) (int, error) {
	const kept = 200
	w.data = append(w.data, p[:min(len(p), kept-len(w.data))]...)
	return len(p), nil
}

// room returns the bytes that one answer may have.
func (n *Network) room(limit limits.Limit) int64 {
	if limit == limits.Index {
		return n.Limits.IndexBytes
	}
	return n.Limits.ArchiveBytes
}
