package testbed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// Realm is the realm of every KDC.
const Realm = "SFNODE.TEST"

// KDC is a real MIT Kerberos server. It knows zookeeper/localhost, and reads and writes only its own directory.
type KDC struct {
	*Server
}

// StartKDC starts a KDC on a loopback port.
func StartKDC(ctx context.Context) (*KDC, error) {
	server, err := startServer(ctx, ServerConfig{}, prepareKDC)
	if err != nil {
		return nil, err
	}
	return &KDC{server}, nil
}

func prepareKDC(ctx context.Context, s *Server) (recipe, error) {
	k := KDC{s}
	daemon, err := k.command("krb5kdc", "-n")
	if err != nil {
		return recipe{}, err
	}
	if err := errors.Join(
		os.WriteFile(k.Krb5Conf(), []byte(Krb5Conf(s.Addr())), 0o600),
		os.WriteFile(s.path("kdc.conf"), fmt.Appendf(nil, `[kdcdefaults]
kdc_listen = %[1]s
kdc_tcp_listen = %[1]s
[realms]
%[2]s = {
  database_name = %[3]s/principal
  key_stash_file = %[3]s/stash
  max_renewable_life = 1d
  default_principal_flags = +preauth
}
[logging]
default = STDERR
`, s.Addr(), Realm, s.dir), 0o600),
	); err != nil {
		return recipe{}, err
	}
	if err := k.run(ctx, "kdb5_util", "create", "-s", "-P", "master"); err != nil {
		return recipe{}, err
	}
	_, err = k.AddPrincipal(ctx, "zookeeper/localhost")
	return recipe{
		command: func() *exec.Cmd {
			cmd := exec.Command(daemon.Path, daemon.Args[1:]...)
			cmd.Env = daemon.Env
			return cmd
		},
		readyLine:  "commencing operation",
		stopSignal: os.Kill,
	}, err
}

// Krb5Conf returns the text of a krb5.conf for a KDC at addr.
func Krb5Conf(addr string) string {
	return fmt.Sprintf("[libdefaults]\ndefault_realm = %s\ndns_lookup_kdc = false\n[realms]\n%[1]s = {\n  kdc = %s\n}\n", Realm, addr)
}

// Krb5Conf is the file that leads clients to this KDC.
func (k KDC) Krb5Conf() string { return k.path("krb5.conf") }

// Keytab is where AddPrincipal puts the keys of name.
func (k KDC) Keytab(name string) string {
	return k.path(strings.ReplaceAll(name, "/", "_") + ".keytab")
}

// AddPrincipal takes options of kadmin's addprinc, and returns the new principal's keytab.
func (k KDC) AddPrincipal(ctx context.Context, name string, options ...string) (string, error) {
	if err := k.Admin(ctx, append(append([]string{"addprinc", "-randkey"}, options...), name)...); err != nil {
		return "", err
	}
	return k.Keytab(name), k.Admin(ctx, "ktadd", "-norandkey", "-k", k.Keytab(name), name)
}

// Admin runs one command of kadmin.
func (k KDC) Admin(ctx context.Context, args ...string) error {
	return k.run(ctx, "kadmin.local", args...)
}

// Kinit fills a ticket cache for name, with options of kinit.
func (k KDC) Kinit(ctx context.Context, name, cache string, options ...string) error {
	return k.run(ctx, "kinit", append(options, "-k", "-t", k.Keytab(name), "-c", "FILE:"+cache, name)...)
}

// JAAS writes a JAAS file whose section logs in as name, and returns the system properties for it.
func (k KDC) JAAS(section, name string) ([]string, error) {
	file := k.Keytab(name) + ".jaas"
	text := fmt.Sprintf(`%s { com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true keyTab=%q principal=%q; };`,
		section, k.Keytab(name), name+"@"+Realm)
	return []string{"java.security.auth.login.config=" + file, "java.security.krb5.conf=" + k.Krb5Conf()}, os.WriteFile(file, []byte(text), 0o600)
}

// ZKConfig describes a server that logs in as zookeeper/localhost, and keeps the host in its clients' names.
func (k KDC) ZKConfig() (ZKConfig, error) {
	properties, err := k.JAAS("Server", "zookeeper/localhost")
	return ZKConfig{
		Backend:    Local, // a container could not read the keytab
		Settings:   []string{"authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider"},
		Properties: properties,
	}, err
}

// Logs returns what the KDC has logged since its last start.
func (k KDC) Logs() string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.members[0].process.Output()
}

func (k KDC) run(ctx context.Context, program string, args ...string) error {
	cmd, err := k.command(program, args...)
	if err != nil {
		return err
	}
	return k.runStep(ctx, cmd)
}

func (k KDC) command(program string, args ...string) (*exec.Cmd, error) {
	path, err := findProgram(program, "krb5-kdc, krb5-admin-server and krb5-user", "/usr/sbin")
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, args...)
	cmd.Env = append(os.Environ(), "KRB5_CONFIG="+k.Krb5Conf(), "KRB5_KDC_PROFILE="+k.path("kdc.conf"), "KRB5CCNAME=MEMORY:", "KRB5RCACHETYPE=none")
	return cmd, nil
}
