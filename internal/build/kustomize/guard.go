package kustomize

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/helminflator/helm-inflator/internal/lib/diag"
	"github.com/helminflator/helm-inflator/internal/lib/limits"
	"github.com/helminflator/helm-inflator/internal/lib/text"
)

// Guard returns the transport that the program must make http.DefaultTransport: kustomize fetches any path that is a URL
// with that one. During a build, it holds those requests to the operator's rules and limits.
func Guard(next http.RoundTripper) http.RoundTripper { return guard{next} }

type guard struct{ next http.RoundTripper }

func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	k := current.Load()
	if k == nil {
		return g.next.RoundTrip(request)
	}
	if err := k.checkRemote(request.URL.String()); err != nil {
		return nil, err
	}
	const what = "the download"
	// No other build can run meanwhile, so even a steady download has only the time of a rendering.
	ctx, cancel := context.WithTimeoutCause(request.Context(), k.Limits.RenderTime, k.Limits.Exceeded(limits.RenderTime, what))
	defer cancel()
	ctx, watchdog, stop := k.Limits.Watch(ctx)
	defer stop()
	response, err := g.next.RoundTrip(request.WithContext(ctx))
	if err != nil { // kustomize goes on to git, which may have a proxy or a mirror of its own
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	defer func(body io.Closer) { _ = body.Close() }(response.Body) // it was only read
	watchdog.Progress(0)
	data, err := io.ReadAll(io.LimitReader(watchdog.Body(response.Body), k.Limits.ArchiveBytes+1))
	switch {
	case err != nil:
		err = cmp.Or(context.Cause(ctx), err)
	case int64(len(data)) > k.Limits.ArchiveBytes:
		err = k.Limits.Exceeded(limits.Archive, what)
	default:
		err = k.checkAliases(data)
	}
	if limits.IsExceeded(err) { // the server has answered, so git would only wait for it again
		err = k.fail(diag.Place{File: k.openFile()}.Errorf("%s: %w", text.WithoutSecrets(request.URL.String()), err))
		err = errors.Join(err, errHTTP)
	}
	if err != nil {
		return nil, err
	}
	k.noteText(data)
	response.Body = io.NopCloser(bytes.NewReader(data))
	return response, nil
}
