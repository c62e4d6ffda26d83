package testbed

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const jarDir = "/usr/share/java"

func localZKInstalled() bool {
	jar, _, _ := strings.Cut(classPath(), string(os.PathListSeparator))
	_, jarErr := os.Stat(strings.TrimSuffix(jar, "*"))
	_, javaErr := exec.LookPath("java")
	return jarErr == nil && javaErr == nil
}

func classPath() string {
	if version := Chosen("zookeeper"); version != "" {
		return cacheDir("zookeeper", version, "*")
	}
	// The manifest of Debian's jar leaves out a logger, and the parts of Netty that TLS needs.
	var jars []string
	for _, name := range []string{"zookeeper", "slf4j-simple", "netty-codec", "netty-resolver", "netty-transport-native-unix-common"} {
		jars = append(jars, filepath.Join(jarDir, name+".jar"))
	}
	return strings.Join(jars, string(os.PathListSeparator))
}

// localZK runs a server as a child process.
type localZK struct {
	spec     *zkSpec
	prepared bool
	process  *Process
}

func (l *localZK) configFile() string { return filepath.Join(l.spec.dir, "conf", "zoo.cfg") }

func (l *localZK) dataDir() string { return filepath.Join(l.spec.dir, "data") }

// historyDir holds the snapshots and the logs, but not the server's ID.
func (l *localZK) historyDir() string { return filepath.Join(l.dataDir(), "version-2") }

func (l *localZK) prepare() error {
	spec := l.spec
	files, err := spec.files()
	if err != nil {
		return err
	}
	lines := []string{"dataDir=" + l.dataDir(), "clientPort=" + spec.client.String(), "clientPortAddress=" + loopback}
	if spec.TLS != NoTLS {
		lines = append(lines, "secureClientPortAddress="+loopback)
	}
	lines = slices.Concat(lines, spec.peers, spec.settings(spec.dir, spec.secure.String()))
	files["conf/zoo.cfg"] = []byte(strings.Join(lines, "\n") + "\n")
	files["data/myid"] = []byte(strconv.Itoa(spec.id))
	for name, content := range files {
		file := filepath.Join(spec.dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, content, 0o600)); err != nil {
			return err
		}
	}
	l.prepared = true
	return nil
}

func (l *localZK) start(context.Context) error {
	if !l.prepared {
		if err := l.prepare(); err != nil {
			return err
		}
	}
	args := append(l.spec.jvmFlags(), "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-cp", classPath(), "org.apache.zookeeper.server.quorum.QuorumPeerMain", l.configFile())
	process, err := StartProcess(exec.Command("java", args...))
	if err == nil {
		l.process = process
	}
	return err
}

func (l *localZK) await(ctx context.Context, check func() error) error {
	return l.process.Await(ctx, check)
}

func (l *localZK) kill(context.Context) error {
	l.process.Kill()
	return nil
}

func (l *localZK) freeze(context.Context) error { return l.process.Freeze() }

func (l *localZK) thaw(context.Context) error { return l.process.Thaw() }

func (l *localZK) erase(context.Context) error {
	l.prepared = false
	return os.RemoveAll(l.dataDir())
}

func (l *localZK) logs(context.Context) string {
	if l.process == nil {
		return ""
	}
	return l.process.Output()
}
