package testbed

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// StartEtcd starts a cluster of one member, or of three if etcd is [Chosen]. Its
// URL is etcd://host:port. A password turns authentication on, for the user "root".
func StartEtcd(ctx context.Context, config ServerConfig) (*Server, error) {
	return StartEtcdCluster(ctx, config, nil)
}

// StartEtcdCluster starts three members. They reach each one at the URL that via returns for its own.
func StartEtcdCluster(ctx context.Context, config ServerConfig, via func(peerURL string) string) (*Server, error) {
	return startServer(ctx, config, func(_ context.Context, s *Server) (recipe, error) { return prepareEtcd(s, via) })
}

func prepareEtcd(s *Server, via func(peerURL string) string) (recipe, error) {
	daemon, err := findProgram("etcd", "etcd-server")
	if err != nil {
		return recipe{}, err
	}
	size, scheme, common := ensembleSize, "http://", []string{"bcrypt-cost=4"}
	if Chosen("etcd") == "" && via == nil {
		size, common = 1, append(common, "heartbeat-interval=20", "election-timeout=200") // a quick start, and leases as short as 1 s
	}
	if s.certs != nil {
		scheme = "https://"
		common = append(common, "cert-file="+s.certs.ServerCertFile, "key-file="+s.certs.ServerKeyFile)
	}
	if s.config.TLS == MutualTLS {
		common = append(common, "client-cert-auth=true", "trusted-ca-file="+s.certs.CAFile)
	}

	members, cluster := make([]member, size), make([]string, size)
	for i := range members {
		client, peer := s.port, port{}
		if err = s.ports.reserve(&peer); err == nil && i > 0 {
			err = s.ports.reserve(&client)
		}
		if err != nil {
			return recipe{}, err
		}
		name, clientURL, peerURL := fmt.Sprint("member", i), scheme+client.addr(), "http://"+peer.addr()
		advertised := peerURL
		if via != nil {
			advertised = via(peerURL)
		}
		cluster[i] = name + "=" + advertised
		members[i] = member{port: client, command: func() *exec.Cmd {
			cmd := exec.Command(daemon, s.flags(slices.Concat(common, []string{
				"name=" + name, "data-dir=" + s.path("data/"+name), "initial-cluster=" + strings.Join(cluster, ","),
				"listen-client-urls=" + clientURL, "advertise-client-urls=" + clientURL,
				"listen-peer-urls=" + peerURL, "initial-advertise-peer-urls=" + advertised,
			}))...)
			cmd.Env = []string{"ETCD_UNSUPPORTED_ARCH=" + runtime.GOARCH} // and none of the user's ETCD_ variables
			return cmd
		}}
	}

	r := recipe{
		command:    members[0].command,
		peers:      members[1:],
		readyLine:  "ready to serve client requests",
		stopSignal: os.Kill,
		url:        url.URL{Scheme: "etcd"},
		system:     "etcd",
		version:    regexp.MustCompile(`etcd(?: Version: |-version":")([0-9.]+)`),
	}
	if s.config.Password != "" {
		r.url.User = s.user("root")
		r.afterFirstStart = func(ctx context.Context) error { return enableEtcdAuth(ctx, s, scheme+s.Addr()) }
	}
	return r, nil
}

// enableEtcdAuth goes through the JSON gateway, which needs no client library.
func enableEtcdAuth(ctx context.Context, s *Server, clientURL string) error {
	transport := &http.Transport{DisableKeepAlives: true}
	if s.certs != nil {
		transport.TLSClientConfig = s.certs.MutualConfig()
	}
	for _, step := range []struct {
		route  string
		fields map[string]string
	}{
		{"user/add", map[string]string{"name": "root", "password": s.config.Password}},
		{"role/add", map[string]string{"name": "root"}},
		{"user/grant", map[string]string{"user": "root", "role": "root"}},
		{"enable", map[string]string{}},
	} {
		if err := postJSON(ctx, transport, clientURL+"/v3/auth/"+step.route, step.fields); err != nil {
			return fmt.Errorf("set etcd's password: %s: %w", step.route, err)
		}
	}
	return nil
}

func postJSON(ctx context.Context, transport http.RoundTripper, target string, fields map[string]string) error {
	body, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s: %s", response.Status, reason)
	}
	return nil
}
