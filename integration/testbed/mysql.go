package testbed

import (
	"context"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// StartMySQL starts MySQL 8 with the database and the user of [StartMariaDB]. It
// writes a binary log, so that another server can replicate it. It has no TLS.
func StartMySQL(ctx context.Context, config ServerConfig) (*Server, error) {
	return startServer(ctx, config, prepareMySQL)
}

func prepareMySQL(ctx context.Context, s *Server) (recipe, error) {
	dir, err := CondaDir("mysql")
	if err != nil {
		return recipe{}, err
	}
	daemon := filepath.Join(dir, "bin", "mysqld")
	common := []string{"--no-defaults", "--datadir=" + s.path("data"), "--tmpdir=" + s.dir,
		"--innodb-redo-log-capacity=8M", "--innodb-buffer-pool-size=32M", "--performance-schema=OFF", "--skip-name-resolve"}
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	// Each server makes its own account, which a replica must not be sent.
	setup := append([]byte("SET sql_log_bin = 0;\n"), mariaDBAccount(s.config)...)
	install := exec.Command(daemon, append(slices.Clone(common), "--initialize-insecure")...)
	if err := errors.Join(s.runStep(ctx, install), os.WriteFile(s.path("init.sql"), setup, 0o600)); err != nil {
		return recipe{}, err
	}
	settings := []string{
		"bind-address=" + loopback, "port=" + s.port.String(), "socket=" + s.path("socket"), "mysqlx=OFF",
		"init-file=" + s.path("init.sql"), "max-connections=500", "server-id=" + s.port.String(),
	}
	return recipe{
		command:    func() *exec.Cmd { return exec.Command(daemon, slices.Concat(common, s.flags(settings))...) },
		readyLine:  "ready for connections",
		stopSignal: os.Kill,
		url:        url.URL{Scheme: "mysql", User: s.user(account), Path: "/" + account},
	}, nil
}
