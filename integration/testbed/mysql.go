package testbed

import (
	"context"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/gofrs/flock"
)

// StartMySQL starts MySQL 8 with the database and the user of [StartMariaDB]. It
// writes a binary log, so that another server can replicate it. Under NoTLS it
// still offers TLS, with a certificate of its own making.
func StartMySQL(ctx context.Context, config ServerConfig) (*Server, error) {
	return startServer(ctx, config, prepareMySQL)
}

func prepareMySQL(ctx context.Context, s *Server) (recipe, error) {
	name := "mysql"
	if version := Chosen("mysql"); version != "" && version != "8.4" {
		name += "-" + version
	}
	dir, err := CondaDir(name)
	if err != nil {
		return recipe{}, err
	}
	mysqld := func(data string, flags ...string) *exec.Cmd {
		common := []string{"--no-defaults", "--datadir=" + data, "--tmpdir=" + s.dir,
			"--innodb-redo-log-capacity=8M", "--innodb-buffer-pool-size=32M", "--performance-schema=OFF", "--skip-name-resolve"}
		if os.Geteuid() == 0 {
			common = append(common, "--user=root")
		}
		return exec.Command(filepath.Join(dir, "bin", "mysqld"), slices.Concat(common, flags)...)
	}
	// Initialising takes many seconds, so it is done once, and each server starts from a copy.
	empty := filepath.Join(dir, "sfnode-empty-data")
	err = makeOnce(empty, func(data string) error {
		if err := s.runStep(ctx, mysqld(data, "--initialize-insecure")); err != nil {
			return err
		}
		return os.Remove(filepath.Join(data, "auto.cnf")) // the server's UUID
	})
	if err != nil {
		return recipe{}, err
	}
	// Each server makes its own account, which a replica must not be sent.
	setup := append([]byte("SET sql_log_bin = 0;\n"), mariaDBAccount(s.config)...)
	if err := errors.Join(copyTree(ctx, empty, s.path("data")), os.WriteFile(s.path("init.sql"), setup, 0o600)); err != nil {
		return recipe{}, err
	}
	settings := append(mariaDBTLS(s.certs),
		"bind-address="+loopback, "port="+s.port.String(), "socket="+s.path("socket"), "mysqlx=OFF",
		"init-file="+s.path("init.sql"), "max-connections=500", "server-id="+s.port.String(),
	)
	return recipe{
		command:    func() *exec.Cmd { return mysqld(s.path("data"), s.flags(settings)...) },
		readyLine:  "ready for connections",
		stopSignal: os.Kill,
		url:        url.URL{Scheme: "mysql", User: s.user(account), Path: "/" + account},
		system:     "mysql",
		version:    regexp.MustCompile(`ready for connections\. Version: '([^']+)'`),
	}, nil
}

// makeOnce has create make dir, unless an earlier call, in any process, has done so to the end.
func makeOnce(dir string, create func(dir string) error) error {
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	part := dir + ".part"
	if err := os.RemoveAll(part); err != nil {
		return err
	}
	if err := create(part); err != nil {
		return err
	}
	return os.Rename(part, dir)
}
