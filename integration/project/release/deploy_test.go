package release_test

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// longestShutdown is the time for last requests, to drain, to release the worker ID, and for stuck logs.
// A test in package httpapi holds the first two to it.
const longestShutdown = 10500*time.Millisecond + 5*time.Second + 2*time.Second

func TestEveryVariableThatWeShipIsAFlagOfServe(t *testing.T) {
	help := fixture.Run(t, fixture.Sfnode(t, "serve", "--help")).Stdout
	for _, file := range []string{"Dockerfile", "compose/docker-compose.yml", "deploy/sfnode.service", "deploy/kubernetes.yaml", "docs/how-to/deploying.md"} {
		variables := regexp.MustCompile(`\bSFNODE_([A-Z_]+)`).FindAllStringSubmatch(fixture.Read(t, filepath.Join(root, file)), -1)
		require.NotEmpty(t, variables, file)
		for _, variable := range variables {
			if variable[0] == "SFNODE_ZK_IMAGE" || variable[0] == "SFNODE_IN_IMAGE" {
				continue // compose reads the one, and only the image sets the other
			}
			flag := "--" + strings.ToLower(strings.ReplaceAll(variable[1], "_", "-"))
			require.Regexp(t, `(?m)^ +`+flag+` `, help, "%s has %s", file, variable[0])
		}
	}
}

// checkServes runs the daemon as the deployment in file would, but for its addresses.
func checkServes(t *testing.T, file string, args, variables []string, probes ...string) {
	t.Helper()
	variables = append(variables, "SFNODE_ZK="+fixture.ZooKeeper(t, testbed.ZKConfig{}).Addr(), "SFNODE_LISTEN=127.0.0.1:0", "XDG_STATE_HOME="+t.TempDir())
	command := func(args ...string) *exec.Cmd {
		cmd := fixture.Sfnode(t, args...)
		cmd.Env = append(cmd.Env, variables...)
		return cmd
	}
	require.Contains(t, fixture.Run(t, command(args...)).Stderr, "the cluster does not exist")
	require.Contains(t, fixture.Read(t, filepath.Join(root, file)), " cluster init --zk ")
	require.Zero(t, fixture.Run(t, command("cluster", "init")).ExitCode)
	daemon := fixture.Daemon(t, command(args...))
	for _, path := range append(probes, "/v1/id") {
		fixture.Await(t, daemon, path)
	}
	require.NoError(t, daemon.Stop(fixture.Context(t)))
}

func unitSetting(t *testing.T, key string) string {
	t.Helper()
	match := regexp.MustCompile(`(?m)^` + key + `=(.*)$`).FindStringSubmatch(fixture.Read(t, root+"/deploy/sfnode.service"))
	require.NotNil(t, match, "the unit has no %s", key)
	return match[1]
}

func TestTheUnitsCommandServes(t *testing.T) {
	t.Parallel()
	timeout, err := time.ParseDuration(unitSetting(t, "TimeoutStopSec") + "s")
	require.NoError(t, err)
	require.Greater(t, timeout, longestShutdown)
	checkServes(t, "deploy/sfnode.service", strings.Fields(unitSetting(t, "ExecStart"))[1:], strings.Fields(unitSetting(t, "Environment")))
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		fixture.Must(t, &testbed.MissingError{What: "systemd-analyze", Setup: "scripts/test.sh"})
	}
	installed := strings.Fields(unitSetting(t, "ExecStart"))[0]
	unit := filepath.Join(t.TempDir(), "sfnode.service")
	text := strings.ReplaceAll(fixture.Read(t, root+"/deploy/sfnode.service"), installed, fixture.Sfnode(t).Path)
	require.NoError(t, os.WriteFile(unit, []byte(text), 0o644))
	result := fixture.Run(t, exec.Command("systemd-analyze", "verify", unit))
	require.Zero(t, result.ExitCode, result.Stderr)
	require.NotContains(t, result.Stderr, "sfnode.service", "a mistyped setting is only a warning")
}

type probe struct {
	HTTPGet struct{ Path, Port string } `yaml:"httpGet"`
}

type pod struct {
	GraceSeconds int `yaml:"terminationGracePeriodSeconds"`
	Containers   []struct {
		Args  []string
		Env   []struct{ Name, Value string }
		Ports []struct {
			Name   string
			Number string `yaml:"containerPort"`
		}
		Startup   probe `yaml:"startupProbe"`
		Readiness probe `yaml:"readinessProbe"`
		Liveness  probe `yaml:"livenessProbe"`
		Lifecycle struct {
			PreStop struct{ Sleep struct{ Seconds int } } `yaml:"preStop"`
		}
	}
}

func statefulSetsPod(t *testing.T) pod {
	t.Helper()
	var pods []pod
	for decoder := yaml.NewDecoder(strings.NewReader(fixture.Read(t, root+"/deploy/kubernetes.yaml"))); ; {
		var object struct {
			Kind string
			Spec struct{ Template struct{ Spec pod } }
		}
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			require.Len(t, pods, 1)
			return pods[0]
		}
		require.NoError(t, err)
		if object.Kind == "StatefulSet" {
			pods = append(pods, object.Spec.Template.Spec)
		}
	}
}

func TestThePodServesAndAnswersItsProbes(t *testing.T) {
	t.Parallel()
	pod := statefulSetsPod(t)
	require.Len(t, pod.Containers, 1)
	container := pod.Containers[0]
	preStop := container.Lifecycle.PreStop.Sleep.Seconds
	require.Positive(t, preStop)
	require.Greater(t, time.Duration(pod.GraceSeconds-preStop)*time.Second, longestShutdown)

	var variables []string
	var listen string
	for _, variable := range container.Env {
		variables = append(variables, variable.Name+"="+variable.Value)
		if variable.Name == "SFNODE_LISTEN" {
			listen = variable.Value
		}
	}
	port := container.Ports[0]
	require.Equal(t, net.JoinHostPort("", port.Number), listen, "probes come from outside the pod")
	for path, probe := range map[string]probe{"/readyz?for=all": container.Startup, "/readyz?for=any": container.Readiness, "/healthz": container.Liveness} {
		require.Equal(t, path, probe.HTTPGet.Path)
		require.Equal(t, port.Name, probe.HTTPGet.Port)
	}
	checkServes(t, "deploy/kubernetes.yaml", container.Args, variables, container.Startup.HTTPGet.Path, container.Readiness.HTTPGet.Path, container.Liveness.HTTPGet.Path)
}
