package testbed

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// StartRedis starts a server that syncs each write to its append-only file and
// evicts nothing. Its URL is redis://host:port, or rediss:// under TLS.
// It is Valkey if that is [Chosen].
func StartRedis(ctx context.Context, config ServerConfig) (*Server, error) {
	return startServer(ctx, config, prepareRedis)
}

func prepareRedis(_ context.Context, s *Server) (recipe, error) {
	daemon, err := redisProgram()
	if err != nil {
		return recipe{}, err
	}
	if err := os.Mkdir(s.path("data"), 0o700); err != nil {
		return recipe{}, err
	}
	address := url.URL{Scheme: "redis"}
	settings := []string{
		"bind=" + loopback, "port=" + s.port.String(), "dir=" + s.path("data"),
		"appendonly=yes", "appendfsync=always", "save=", "maxmemory-policy=noeviction",
	}
	if s.config.Password != "" {
		settings = append(settings, "requirepass="+s.config.Password)
		address.User = s.user("default")
	}
	if s.certs != nil {
		address.Scheme = "rediss"
		settings = append(settings, "port=0", "tls-port="+s.port.String(),
			"tls-ca-cert-file="+s.certs.CAFile, "tls-cert-file="+s.certs.ServerCertFile, "tls-key-file="+s.certs.ServerKeyFile)
	}
	if s.config.TLS == ServerTLS {
		settings = append(settings, "tls-auth-clients=no")
	}
	var args []string
	for _, setting := range slices.Concat(settings, s.config.Settings) {
		name, value, _ := strings.Cut(setting, "=")
		words := []string{value}
		if name == "user" || name == "rename-command" { // these take several arguments
			words = strings.Fields(value)
		}
		args = append(append(args, "--"+name), words...)
	}
	return recipe{
		command:    func() *exec.Cmd { return exec.Command(daemon, args...) },
		readyLine:  "Ready to accept connections",
		stopSignal: os.Kill,
		url:        address,
		system:     "valkey",
		version:    regexp.MustCompile(`Valkey version=([0-9.]+)`),
	}, nil
}

func redisProgram() (string, error) {
	version := Chosen("valkey")
	if version == "" {
		return findProgram("redis-server", "redis-server")
	}
	dir, err := CondaDir("valkey-" + version)
	return filepath.Join(dir, "bin", "valkey-server"), err
}
