package demo_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/idcheck"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/snowflake"
)

const batch = 1000

func TestComposeStackOutlivesItsLeader(t *testing.T) {
	t.Parallel()
	s := startStack(t)
	checkImage(t, docker(t, "inspect", "-f", "{{.Image}}", s.containers["sfnode1"]))
	s.awaitHealthy(t)

	checker := idcheck.New(snowflake.Twitter())
	streams := map[string]*idcheck.Stream{}
	for _, daemon := range []string{"sfnode1", "sfnode2", "sfnode3"} {
		address := docker(t, "port", s.containers[daemon], "8080")
		require.Regexp(t, `^127\.0\.0\.1:\d+$`, address, "a port is published on loopback only")
		streams[address] = checker.Stream(daemon)
	}
	load := func() {
		for range 10 {
			for address, stream := range streams {
				stream.Add(fetchIDs(t, address)...)
			}
		}
	}
	load()

	leader := s.leader(t)
	docker(t, "kill", s.containers[leader])
	load()
	// The first reading may date from before the kill; the second must be later.
	s.awaitReservations(t, s.awaitReservations(t, nil))
	load()

	report := checker.Report()
	require.NoError(t, report.Err(3*10*3*batch))
	require.Len(t, report.Workers, 3)

	docker(t, "stop", s.containers["sfnode3"])
	require.Equal(t, "0", docker(t, "inspect", "-f", "{{.State.ExitCode}}", s.containers["sfnode3"]), "SIGTERM reaches the daemon")
}

// stack is the shipped compose file, running as a project of its own.
type stack struct {
	containers map[string]string // by service
}

func startStack(t *testing.T) stack {
	t.Helper()
	zkImage := fixture.ZKImage(t)
	program := composeProgram(t)
	project := "sfnodetest" + strings.ToLower(rand.Text()[:10])

	override := filepath.Join(t.TempDir(), "override.yml")
	build := fmt.Sprintf("{build: {context: %q}}", imageContext(t))
	require.NoError(t, os.WriteFile(override, fmt.Appendf(nil, "services: {sfnode1: %s, sfnode2: %[1]s, sfnode3: %[1]s}", build), 0o600))
	compose := func(args ...string) string {
		cmd := exec.Command(program[0], program[1:]...)
		cmd.Args = append(append(cmd.Args, "-p", project, "-f", root+"/compose/docker-compose.yml", "-f", override), args...)
		// Port 0 lets Docker choose.
		cmd.Env = append(os.Environ(), "SFNODE_ZK_IMAGE="+zkImage, "SFNODE1_PORT=0", "SFNODE2_PORT=0", "SFNODE3_PORT=0", "COMPOSE_HTTP_TIMEOUT=300")
		return output(t, cmd)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(compose("logs", "--no-color", "--tail=15"))
		}
		compose("down", "--volumes", "--rmi=local", "--timeout=0")
	})
	compose("up", "--build", "-d")

	s := stack{containers: map[string]string{}}
	for line := range strings.Lines(docker(t, "ps", "-a", "--filter", "label=com.docker.compose.project="+project,
		"--format", `{{.Label "com.docker.compose.service"}} {{.ID}}`)) {
		service, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		s.containers[service] = id
	}
	require.Len(t, s.containers, 6)
	return s
}

func composeProgram(t *testing.T) []string {
	t.Helper()
	if exec.Command("docker", "compose", "version").Run() == nil {
		return []string{"docker", "compose"}
	}
	if _, err := exec.LookPath("docker-compose"); err != nil {
		fixture.Must(t, &testbed.MissingError{What: "Docker Compose", Setup: "installing it", From: testbed.FromDocker})
	}
	return []string{"docker-compose"}
}

func (s stack) awaitHealthy(t *testing.T) {
	t.Helper()
	for service, container := range s.containers {
		eventually(t, func() error {
			if health := docker(t, "inspect", "-f", "{{.State.Health.Status}}", container); health != "healthy" {
				return fmt.Errorf("%s is %s", service, health)
			}
			return nil
		})
	}
}

func (s stack) leader(t *testing.T) (service string) {
	t.Helper()
	eventually(t, func() (err error) {
		for _, service = range []string{"zk3", "zk2", "zk1"} {
			err = exec.Command("docker", "exec", s.containers[service], "bash", "-c",
				"exec 3<>/dev/tcp/127.0.0.1/2181 && echo srvr >&3 && grep -q 'Mode: leader' <&3").Run()
			if err == nil {
				break
			}
		}
		return err
	})
	return service
}

// awaitReservations waits until ZooKeeper lists the three daemons as live, each
// with a later reservation than before, and returns when those end.
func (s stack) awaitReservations(t *testing.T, before map[string]int64) map[string]int64 {
	t.Helper()
	ends := map[string]int64{}
	eventually(t, func() error {
		table, err := exec.Command("docker", "exec", s.containers["sfnode1"], "/sfnode", "cluster", "status").CombinedOutput()
		if err != nil {
			return fmt.Errorf("%w: %s", err, table)
		}
		for line := range strings.Lines(string(table)) {
			// WORKER STATE NAME ADDRESS RESERVED-UNTIL LEFT
			if cells := strings.Fields(line); len(cells) == 6 && cells[1] == "live" {
				until, err := time.Parse(time.RFC3339, cells[4])
				require.NoError(t, err)
				ends[cells[2]] = until.UnixMilli()
			}
		}
		for _, name := range []string{"sfnode1", "sfnode2", "sfnode3"} {
			if ends[name] <= before[name] {
				return fmt.Errorf("%s has not renewed its reservation:\n%s", name, table)
			}
		}
		return nil
	})
	return ends
}

func fetchIDs(t *testing.T, address string) []snowflake.ID {
	t.Helper()
	client := http.Client{Timeout: fixture.Patience}
	reply, err := client.Get(fmt.Sprintf("http://%s/v1/ids?count=%d", address, batch))
	require.NoError(t, err)
	defer reply.Body.Close()
	require.Equal(t, http.StatusOK, reply.StatusCode)
	var body struct{ IDs []snowflake.ID }
	require.NoError(t, json.NewDecoder(reply.Body).Decode(&body))
	return body.IDs
}

// eventually polls gently, as each check starts a docker command.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	require.NoError(t, testbed.Eventually(ctx, func() error {
		err := check()
		if err != nil {
			time.Sleep(500 * time.Millisecond)
		}
		return err
	}))
}
