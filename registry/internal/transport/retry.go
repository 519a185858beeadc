package transport

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/helminflator/helm-inflator/internal/lib/limits"
	"github.com/helminflator/helm-inflator/registry/internal/auth"
)

// Together with one more try after a stall, these keep a failing request inside Argo CD's 60 seconds.
const (
	maxAttempts  = 5
	firstBackoff = 200 * time.Millisecond
	maxWaiting   = 30 * time.Second
)

// send makes a request and reads its answer, again if the failure may pass.
func (n *Network) send(request *http.Request, connection auth.Connection, limit limits.Limit) (*http.Response, error) {
	ctx := request.Context()
	transport, err := n.transportFor(ctx, connection)
	if err != nil {
		return nil, err
	}
	var waited time.Duration
	stalls := 0
	for attempt := 1; ; attempt++ {
		response, err := n.attempt(transport, request, limit)
		wait := firstBackoff << (attempt - 1)
		wait = wait/2 + rand.N(wait/2)
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err == nil && !isBusy(response.StatusCode):
			return response, nil
		case err == nil:
			err, wait = &StatusError{Code: response.StatusCode}, max(wait, retryAfter(response.Header))
		case isStall(err):
			stalls++
		case isLasting(err):
			return nil, err
		}
		if attempt == maxAttempts || stalls == 2 {
			return nil, fmt.Errorf("gave up after %d attempts: %w", attempt, err)
		}
		if waited += wait; waited > maxWaiting {
			return nil, fmt.Errorf("%w, and the server asks to wait %s", err, wait.Round(time.Second))
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func isBusy(status int) bool {
	return status == http.StatusTooManyRequests || status == http.StatusRequestTimeout ||
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented
}

func isStall(err error) bool {
	exceeded, ok := errors.AsType[*limits.Error](err)
	return ok && exceeded.Limit == limits.Stall
}

// isLasting reports whether trying again would only give the same failure.
func isLasting(err error) bool {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return lookup.IsNotFound
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		return true // a TLS alert, such as for a missing client certificate
	}
	return IsNotTLS(err) || limits.IsExceeded(err) || errors.As(err, new(*tls.CertificateVerificationError))
}

func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return min(time.Until(date), 24*time.Hour)
	}
	return 0
}

// attempt makes the request once. It gives up on a server that is silent or too slow.
func (n *Network) attempt(transport http.RoundTripper, request *http.Request, limit limits.Limit) (*http.Response, error) {
	release, err := n.acquire(request.Context(), request.URL.Host)
	if err != nil {
		return nil, err
	}
	defer release()
	ctx, watchdog, stop := n.Limits.Watch(request.Context())
	defer stop()

	outgoing := request.WithContext(ctx)
	if request.GetBody != nil && request.ContentLength > 0 {
		if outgoing.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
		outgoing.Body = watchdog.Body(outgoing.Body)
	}
	response, err := transport.RoundTrip(outgoing)
	if err == nil {
		response.Request = request
		watchdog.Progress(0)
		response.Body = watchdog.Body(response.Body)
		err = n.buffer(response, limit)
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return response, simplify(err)
}

// buffer replaces the response's body with a copy in memory, so that a break in it can be retried.
func (n *Network) buffer(response *http.Response, limit limits.Limit) error {
	source := response.Body
	defer func() { _ = source.Close() }()
	room := n.room(limit)
	wanted := response.StatusCode == http.StatusOK
	if !wanted {
		room = 16 << 10
	} else if response.ContentLength > room {
		return n.Limits.Exceeded(limit, "its size of "+limits.FormatSize(response.ContentLength))
	}
	data := make([]byte, 0, max(min(response.ContentLength, room), 0)+bytes.MinRead)
	for int64(len(data)) <= room {
		if len(data) == cap(data) {
			data = append(make([]byte, 0, min(4*int64(len(data)), room+1)), data...)
		}
		count, err := source.Read(data[len(data):cap(data)])
		data = data[:len(data)+count]
		if errors.Is(err, io.EOF) || err != nil && !wanted {
			break
		} else if err != nil {
			return fmt.Errorf("the download broke off: %w", err)
		}
	}
	if wanted && int64(len(data)) > room {
		return n.Limits.Exceeded(limit, "its size")
	}
	response.Body = &memoryBody{Reader: bytes.NewReader(data), data: data}
	return nil
}

type memoryBody struct {
	*bytes.Reader
	data []byte
}

func (*memoryBody) Close() error { return nil }
