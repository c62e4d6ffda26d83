package testbed

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// StartPostgres starts a server with an empty database "sfnode" and a superuser
// "sfnode". Its URL is postgres://sfnode@host:port/sfnode, with libpq's
// parameters for TLS.
func StartPostgres(ctx context.Context, config ServerConfig) (*Server, error) {
	return startServer(ctx, config, preparePostgres)
}

func preparePostgres(ctx context.Context, s *Server) (recipe, error) {
	return postgresRecipe(s, func(daemon string) error {
		initArgs := []string{"--pgdata=" + s.path("data"), "--username=" + account, "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"}
		if s.config.Password != "" {
			initArgs = append(initArgs, "--pwfile="+s.path("password"))
		}
		if err := s.runStep(ctx, asNobody(exec.Command(filepath.Join(filepath.Dir(daemon), "initdb"), initArgs...))); err != nil {
			return err
		}
		create := exec.Command(daemon, "--single", "-F", "-D", s.path("data"), "postgres")
		create.Stdin = strings.NewReader("CREATE DATABASE " + account + "\n")
		return s.runStep(ctx, asNobody(create))
	})
}

// postgresRecipe has makeData fill the data directory, with the tools that lie beside the daemon.
func postgresRecipe(s *Server, makeData func(daemon string) error) (recipe, error) {
	daemon, err := findProgram("postgres", "postgresql", "/usr/lib/postgresql/*/bin")
	if err == nil {
		daemon, err = filepath.EvalSymlinks(daemon)
	}
	if err != nil {
		return recipe{}, err
	}
	err = errors.Join(
		os.WriteFile(s.path("password"), []byte(s.config.Password), 0o600),
		os.WriteFile(s.path("hba.conf"), postgresAccess(s.config), 0o600),
		giveToNobody(s.dir), // PostgreSQL refuses to run as root
	)
	if err == nil {
		err = makeData(daemon)
	}
	if err != nil {
		return recipe{}, err
	}

	settings := []string{
		"data_directory=" + s.path("data"), "config_file=" + s.path("data/postgresql.conf"),
		"hba_file=" + s.path("hba.conf"), "ident_file=" + s.path("data/pg_ident.conf"),
		"listen_addresses=" + loopback, "port=" + s.port.String(), "unix_socket_directories=",
		"max_connections=200", "shared_buffers=16MB", "dynamic_shared_memory_type=mmap",
		"fsync=on", "synchronous_commit=on",
	}
	query := url.Values{"sslmode": {"disable"}}
	if s.certs != nil {
		settings = append(settings, "ssl=on",
			"ssl_ca_file="+s.certs.CAFile, "ssl_cert_file="+s.certs.ServerCertFile, "ssl_key_file="+s.certs.ServerKeyFile)
		query = url.Values{"sslmode": {"verify-full"}, "sslrootcert": {s.certs.CAFile}}
	}
	if s.config.TLS == MutualTLS {
		query.Set("sslcert", s.certs.ClientCertFile)
		query.Set("sslkey", s.certs.ClientKeyFile)
	}
	return recipe{
		command:   func() *exec.Cmd { return asNobody(exec.Command(daemon, s.flags(settings)...)) },
		readyLine: "ready to accept ",
		// SIGKILL would leave the process of each connection running. After
		// SIGQUIT all of them exit at once, and the next start recovers from a crash.
		stopSignal: syscall.SIGQUIT,
		url:        url.URL{Scheme: "postgres", User: s.user(account), Path: "/" + account, RawQuery: query.Encode()},
	}, nil
}

// postgresAccess returns pg_hba.conf.
func postgresAccess(config ServerConfig) []byte {
	transport, method := "host", "trust"
	if config.Password != "" {
		method = "scram-sha-256"
	}
	if config.TLS != NoTLS {
		transport = "hostssl"
	}
	if config.TLS == MutualTLS {
		method += " clientcert=verify-ca"
	}
	return fmt.Appendf(nil, "%s all,replication all %s/32 %s\n", transport, loopback, method)
}
