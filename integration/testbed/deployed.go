package testbed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const galeraLibrary = "/usr/lib/galera/libgalera_smm.so"

// galeraTransfer gives a joining node the data, in place of the rsync script of the package mariadb-server.
const galeraTransfer = `#!/bin/sh
while [ $# -gt 0 ]; do
	case $1 in --role) role=$2 ;; --datadir) data=$2 ;; --address) target=${2#*:1} ;; esac
	shift
done
if [ "$role" = joiner ]; then
	echo "ready 127.0.0.1:1$data"
	until [ -s "$data/state" ]; do sleep 0.1; done
	cat "$data/state"
else
	echo flush tables
	until [ -s "$data/tables_flushed" ]; do sleep 0.1; done
	cp -R "$data"/ib* "$data"/aria* "$data"/*/ "$target" && cp "$data/tables_flushed" "$target/state"
	echo continue
	echo "done $(cat "$data/tables_flushed")"
fi
`

// StartGalera starts two MariaDB servers that both take writes, as [StartMariaDB] would start one.
func StartGalera(ctx context.Context, config ServerConfig) (nodes [2]*Server, err error) {
	if _, err := os.Stat(galeraLibrary); err != nil {
		return nodes, missing("Galera (Debian's galera-4)")
	}
	var group string // where the first node listens for others
	for i := range nodes {
		nodes[i], err = startServer(ctx, config, func(ctx context.Context, s *Server) (recipe, error) {
			var peers, transfer port
			if err := s.ports.reserve(&peers, &transfer); err != nil {
				return recipe{}, err
			}
			s.config.Settings = slices.Concat(config.Settings, []string{
				"wsrep-on=ON", "wsrep-provider=" + galeraLibrary, "binlog-format=ROW", "innodb-autoinc-lock-mode=2",
				"wsrep-cluster-address=gcomm://" + group, "wsrep-node-address=" + peers.addr(), "wsrep-sst-method=copy",
				"wsrep-provider-options=gcache.size=16M;gmcast.listen_addr=tcp://" + peers.addr() + ";ist.recv_addr=" + transfer.addr() +
					";evs.suspect_timeout=PT1M;evs.inactive_timeout=PT2M", // or a stall of 5 s ends the quorum
			})
			r, err := prepareMariaDB(ctx, s)
			if err != nil {
				return r, err
			}
			command := r.command
			group = peers.addr()
			r.readyLine = "Synchronized with group"
			r.command = func() *exec.Cmd {
				cmd := command()
				cmd.Env = append(os.Environ(), "PATH="+s.dir+":"+os.Getenv("PATH"))
				return cmd
			}
			return r, os.WriteFile(s.path("wsrep_sst_copy"), []byte(galeraTransfer), 0o700)
		})
		if err != nil && i > 0 {
			err = errors.Join(err, nodes[0].Close())
		}
		if err != nil {
			return [2]*Server{}, err
		}
	}
	return nodes, nil
}

// StartStandby starts a read-only copy of a PostgreSQL server, which it follows through the address via.
func (s *Server) StartStandby(ctx context.Context, via string) (*Server, error) {
	return startServer(ctx, s.config, func(ctx context.Context, standby *Server) (recipe, error) {
		return postgresRecipe(standby, func(daemon string) error {
			return standby.runStep(ctx, asNobody(exec.Command(filepath.Join(filepath.Dir(daemon), "pg_basebackup"), "--pgdata="+standby.path("data"),
				"--dbname="+s.URLVia(via), "--write-recovery-conf", "--checkpoint=fast", "--no-sync")))
		})
	})
}

// StartPgBouncer starts a pooler in transaction mode, before a PostgreSQL server that has a password.
// It serves the one database that is named, or all for "*".
func (s *Server) StartPgBouncer(ctx context.Context, databases string) (*Server, error) {
	return startServer(ctx, s.config, func(_ context.Context, pooler *Server) (recipe, error) {
		daemon, err := findProgram("pgbouncer", "pgbouncer", "/usr/sbin")
		if err != nil {
			return recipe{}, err
		}
		settings := fmt.Appendf(nil, "[databases]\n%s = host=%s port=%s\n[pgbouncer]\nlisten_addr = %[2]s\nlisten_port = %[4]s\nunix_socket_dir =\n"+
			"pool_mode = transaction\nauth_type = scram-sha-256\nauth_file = users\n", databases, loopback, s.port, pooler.port)
		r := recipe{command: func() *exec.Cmd { return asNobody(exec.Command(daemon, "settings")) }, readyLine: "process up", stopSignal: os.Kill, url: s.recipe.url}
		return r, errors.Join(
			os.WriteFile(pooler.path("settings"), settings, 0o600),
			os.WriteFile(pooler.path("users"), fmt.Appendf(nil, "%q %q\n", account, s.config.Password), 0o600),
			giveToNobody(pooler.dir),
		)
	})
}
