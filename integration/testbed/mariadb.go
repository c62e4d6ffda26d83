package testbed

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// StartMariaDB starts a server with an empty database "sfnode" and a user
// "sfnode" who may do anything. Its URL is mysql://sfnode@host:port/sfnode.
// It is MySQL if that is [Chosen].
func StartMariaDB(ctx context.Context, config ServerConfig) (*Server, error) {
	if Chosen("mysql") != "" {
		return StartMySQL(ctx, config)
	}
	return startServer(ctx, config, prepareMariaDB)
}

func prepareMariaDB(ctx context.Context, s *Server) (recipe, error) {
	daemon, err := findProgram("mariadbd", "mariadb-server-core", "/usr/sbin")
	if err != nil {
		return recipe{}, err
	}
	installer, err := findProgram("mariadb-install-db", "mariadb-server-core")
	if err != nil {
		return recipe{}, err
	}

	// A starting server deletes the temporary tables in tmpdir, whosever they are.
	common := []string{"--no-defaults", "--datadir=" + s.path("data"), "--tmpdir=" + s.dir,
		"--innodb-log-file-size=8M", "--innodb-buffer-pool-size=32M", "--skip-name-resolve"}
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	install := exec.Command(installer, slices.Concat(common, []string{"--skip-test-db", "--auth-root-authentication-method=normal"})...)
	if err := errors.Join(s.runStep(ctx, install), os.WriteFile(s.path("init.sql"), mariaDBAccount(s.config), 0o600)); err != nil {
		return recipe{}, err
	}

	settings := []string{
		"bind-address=" + loopback, "port=" + s.port.String(), "socket=" + s.path("socket"),
		"init-file=" + s.path("init.sql"), "max-connections=500",
		"innodb-flush-log-at-trx-commit=1",
		"character-set-server=utf8mb4", "collation-server=utf8mb4_general_ci", // as Debian has them
	}
	settings = append(settings, mariaDBTLS(s.certs)...)
	return recipe{
		command:    func() *exec.Cmd { return exec.Command(daemon, slices.Concat(common, s.flags(settings))...) },
		readyLine:  "ready for connections",
		stopSignal: os.Kill,
		url:        url.URL{Scheme: "mysql", User: s.user(account), Path: "/" + account},
	}, nil
}

func mariaDBTLS(certs *Certs) []string {
	if certs == nil {
		return nil
	}
	return []string{"require-secure-transport=ON", "ssl-ca=" + certs.CAFile, "ssl-cert=" + certs.ServerCertFile, "ssl-key=" + certs.ServerKeyFile}
}

// mariaDBAccount returns the SQL that the server runs at each start.
func mariaDBAccount(config ServerConfig) []byte {
	demand := "NONE"
	if config.TLS == MutualTLS {
		demand = "X509"
	}
	password := strings.NewReplacer(`\`, `\\`, `'`, `''`, "\n", `\n`).Replace(config.Password)
	return fmt.Appendf(nil, `SET NAMES utf8mb4, sql_mode = '';
DROP USER IF EXISTS root@'127.0.0.1';
CREATE DATABASE IF NOT EXISTS %[1]s;
CREATE USER IF NOT EXISTS %[1]s IDENTIFIED BY '%[2]s' REQUIRE %[3]s;
GRANT ALL ON *.* TO %[1]s WITH GRANT OPTION;
`, account, password, demand)
}
