package testbed

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"sync"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/log"
)

// scripts/zk-image.sh knows both names too.
const (
	officialImage = "zookeeper:3.9"
	standInImage  = "sfnode-zookeeper:stand-in"
)

// ownerLabel marks containers and networks with the name of their dockerHost.
const ownerLabel = "sfnode.testbed"

// ZKImage returns the name of a ZooKeeper image that the Docker engine has:
// $SFNODE_ZK_IMAGE if set, else the official image or the stand-in, whichever
// is there. Failing that it pulls. The error is a *MissingError if there is no
// engine or no image.
func ZKImage(ctx context.Context) (string, error) {
	engine, err := connectDocker(ctx)
	if err != nil {
		return "", err
	}
	defer engine.Close()
	candidates := []string{officialImage, standInImage}
	if chosen := os.Getenv("SFNODE_ZK_IMAGE"); chosen != "" {
		candidates = []string{chosen}
	}
	for _, image := range candidates {
		if _, err := engine.ImageInspect(ctx, image); err == nil {
			return image, nil
		}
	}
	// testcontainers would retry for minutes where no registry answers.
	pull, err := engine.ImagePull(ctx, candidates[0], client.ImagePullOptions{})
	if err == nil {
		defer pull.Close()
		err = pull.Wait(ctx)
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil {
		lack := &MissingError{What: "the Docker image " + candidates[0], Setup: "scripts/zk-image.sh", From: FromDocker}
		return "", fmt.Errorf("%w (pulling it: %w)", lack, err)
	}
	return candidates[0], nil
}

// hushTestcontainers keeps a page about the engine out of the demo's and the soak's output.
var hushTestcontainers = sync.OnceFunc(func() { log.SetDefault(log.NewNoopLogger()) })

func connectDocker(ctx context.Context) (engine *testcontainers.DockerClient, err error) {
	hushTestcontainers()
	// Ryuk, the reaper of testcontainers, is one more image to pull, and
	// startSweeper does its work. Only the environment can turn it off.
	const noRyuk = "TESTCONTAINERS_RYUK_DISABLED"
	if _, chosen := os.LookupEnv(noRyuk); !chosen {
		if err := os.Setenv(noRyuk, "true"); err != nil {
			return nil, err
		}
	}
	defer func() {
		if cause := recover(); cause != nil { // how testcontainers may say that it found no engine
			err = fmt.Errorf("%v", cause)
		}
		if err != nil && ctx.Err() == nil {
			err = fmt.Errorf("%w (%w)", &MissingError{What: "a running Docker engine", Setup: "installing Docker", From: FromDocker}, err)
		}
	}()
	if engine, err = testcontainers.NewDockerClientWithOpts(ctx); err != nil {
		return nil, err
	}
	if _, err := engine.Ping(ctx, client.PingOptions{}); err != nil {
		return nil, errors.Join(err, engine.Close())
	}
	return engine, nil
}

// dockerHost is a private network on the engine, for the containers of one site.
type dockerHost struct {
	engine *testcontainers.DockerClient
	image  string
	name   string
	subnet netip.Prefix // valid once the network exists
	sweep  func()
}

func newDockerHost(ctx context.Context, image string) (*dockerHost, error) {
	engine, err := connectDocker(ctx)
	if err != nil {
		return nil, err
	}
	h := &dockerHost{engine: engine, image: image, name: "sfnode-" + rand.Text()[:10]}
	h.sweep = startSweeper(ownerLabel + "=" + h.name)
	for range 5 {
		if err = h.createNetwork(ctx); err == nil {
			return h, nil
		}
	}
	return nil, errors.Join(fmt.Errorf("create a Docker network: %w", err), h.close())
}

// createNetwork makes a network with fixed addresses, since servers that
// restart in another order would otherwise swap theirs. Docker allows that only
// in a subnet that the caller names, so it first lets Docker find a free one,
// which somebody else may take in between.
func (h *dockerHost) createNetwork(ctx context.Context) error {
	options := client.NetworkCreateOptions{Driver: "bridge", Labels: h.labels()}
	if _, err := h.engine.NetworkCreate(ctx, h.name, options); err != nil {
		return err
	}
	probe, inspectErr := h.engine.NetworkInspect(ctx, h.name, client.NetworkInspectOptions{})
	_, removeErr := h.engine.NetworkRemove(ctx, h.name, client.NetworkRemoveOptions{})
	if err := errors.Join(inspectErr, removeErr); err != nil {
		return err
	}
	for _, pool := range probe.Network.IPAM.Config {
		if !pool.Subnet.Addr().Is4() {
			continue
		}
		options.IPAM = &network.IPAM{Driver: "default", Config: []network.IPAMConfig{{Subnet: pool.Subnet}}}
		if _, err := h.engine.NetworkCreate(ctx, h.name, options); err != nil {
			return err
		}
		h.subnet = pool.Subnet
		return nil
	}
	return errors.New("the engine gave it no IPv4 subnet")
}

func (h *dockerHost) labels() map[string]string { return map[string]string{ownerLabel: h.name} }

// address returns the IP address of the server with this ID.
func (h *dockerHost) address(id int) netip.Addr {
	addr := h.subnet.Addr().Next() // the gateway
	for range id {
		addr = addr.Next()
	}
	return addr
}

func (h *dockerHost) close() error {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	var err error
	if h.subnet.IsValid() {
		_, err = h.engine.NetworkRemove(ctx, h.name, client.NetworkRemoveOptions{})
	}
	h.sweep() // for what a cancelled request created all the same
	return errors.Join(err, h.engine.Close())
}

// sweepScript waits for the end of its input, then removes what has label $1.
const sweepScript = `read -r _
for id in $(docker ps -aq --filter "label=$1"); do docker rm -fv "$id"; done
for id in $(docker network ls -q --filter "label=$1"); do docker network rm "$id"; done`

// startSweeper leaves a shell behind that cleans up when sweep is called or this
// process ends, even by SIGKILL. Without sh and the docker command it does nothing.
func startSweeper(label string) (sweep func()) {
	cmd := exec.Command("sh", "-c", sweepScript, "sweeper", label)
	ownGroup(cmd)
	lifeline, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return func() {}
	}
	return func() {
		_ = lifeline.Close()
		_ = cmd.Wait()
	}
}
