package testbed

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const oldZKVersion = "3.4.14"

// StartOldZooKeeper starts a standalone ZooKeeper 3.4, which Maven fetches. The
// settings are lines of zoo.cfg.
func StartOldZooKeeper(ctx context.Context, config ServerConfig) (*Server, error) {
	return startServer(ctx, config, prepareOldZooKeeper)
}

func prepareOldZooKeeper(ctx context.Context, s *Server) (recipe, error) {
	jar, err := oldZKJar(ctx, s)
	if err != nil {
		return recipe{}, err
	}
	lines := slices.Concat([]string{
		"tickTime=500", "dataDir=" + s.path("data"), "clientPortAddress=" + loopback, "clientPort=" + s.port.String(), "preAllocSize=1024",
	}, s.config.Settings)
	if err := os.WriteFile(s.path("zoo.cfg"), []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		return recipe{}, err
	}
	jars := []string{jar, filepath.Join(jarDir, "slf4j-api.jar"), filepath.Join(jarDir, "slf4j-simple.jar")}
	return recipe{
		command: func() *exec.Cmd {
			return exec.Command("java", "-Xmx256m", "-XX:TieredStopAtLevel=1", "-Dzookeeper.jmx.log4j.disable=true",
				"-cp", strings.Join(jars, string(os.PathListSeparator)), "org.apache.zookeeper.server.ZooKeeperServerMain", s.path("zoo.cfg"))
		},
		readyLine:  "binding to port",
		stopSignal: os.Kill,
		url:        url.URL{Scheme: "zk"},
	}, nil
}

// oldZKJar fetches the server once, into the user's cache.
func oldZKJar(ctx context.Context, s *Server) (string, error) {
	if _, err := exec.LookPath("mvn"); err != nil || !localZKInstalled() {
		return "", missing("Maven or ZooKeeper")
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "sfnode", "jars")
	jar := filepath.Join(dir, "zookeeper-"+oldZKVersion+".jar")
	if _, err := os.Stat(jar); err == nil {
		return jar, nil
	}
	fetch := exec.Command("mvn", "--batch-mode", "--quiet", "dependency:copy", "-Dartifact=org.apache.zookeeper:zookeeper:"+oldZKVersion, "-DoutputDirectory="+dir)
	fetch.Dir = s.dir
	if err := s.runStep(ctx, fetch); err != nil {
		return "", fmt.Errorf("%w: %w", &MissingError{What: "Maven Central", Setup: "a network that reaches it", From: FromMaven}, err)
	}
	return jar, nil
}
