package testbed

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/sfnode/sfnode/internal/testhome"
)

// listening matches the daemon's log in both of its formats.
var listening = regexp.MustCompile(`listening.*url\W+(https?://[\d.]+:\d+)\D`)

// Environ is this process's environment less the SFNODE_ variables, which could
// point a daemon at a real cluster. Each call has a new state directory, as on a new host.
func Environ() []string {
	return append(slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "SFNODE_") }), testhome.Fresh(),
		"SFNODE_ALLOW_OVERLAP=true") // the clusters of many tests share a server
}

// Daemon is a running sfnode serve.
type Daemon struct {
	*Process
	URL string
	// TLS is whom to trust, if URL is https.
	TLS *tls.Config
}

// AwaitListening returns once process listens for HTTP, which is before it is ready.
func AwaitListening(ctx context.Context, process *Process) (Daemon, error) {
	match, err := process.WaitOutput(ctx, listening)
	if err != nil {
		return Daemon{}, err
	}
	return Daemon{Process: process, URL: match[1]}, nil
}

// Get returns the body at path. Any status but 200 is an error, which starts with it.
func (d Daemon) Get(ctx context.Context, path string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.URL+path, nil)
	if err != nil {
		return "", err
	}
	client := http.Client{Transport: &http.Transport{TLSClientConfig: d.TLS, DisableKeepAlives: true}}
	reply, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err == nil && reply.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", reply.Status, body)
	}
	return string(body), err
}

// AwaitGet repeats Get until it succeeds.
func (d Daemon) AwaitGet(ctx context.Context, path string) (body string, err error) {
	err = d.Await(ctx, func() (err error) {
		body, err = d.Get(ctx, path)
		return err
	})
	return body, err
}
