package testbed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
)

// site is a set of ZooKeeper servers, not yet started, and what they share.
type site struct {
	dir     string
	ports   ports
	docker  *dockerHost // nil for local processes
	servers []*ZooKeeper
	close   func() error
}

func newSite(ctx context.Context, config ZKConfig, size int) (*site, error) {
	image, err := chooseImage(ctx, config.Backend)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "sfnode-zk-")
	if err != nil {
		return nil, err
	}
	s := &site{dir: dir}
	s.close = sync.OnceValue(s.tearDown)
	if image != "" {
		s.docker, err = newDockerHost(ctx, image)
	}
	if err == nil {
		err = s.addServers(config, size)
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

// CheckZooKeeper returns a *MissingError if this machine can run no ZooKeeper server.
func CheckZooKeeper(ctx context.Context) error {
	_, err := chooseImage(ctx, AnyBackend)
	return err
}

// chooseImage returns the image to run, or "" for local processes.
func chooseImage(ctx context.Context, backend Backend) (string, error) {
	if backend == Local || backend == AnyBackend && Chosen("zookeeper") != "" {
		if !localZKInstalled() {
			return "", missing("ZooKeeper (Debian's libzookeeper-java, and Java)")
		}
		return "", nil
	}
	image, err := ZKImage(ctx)
	var lack *MissingError
	if backend == Docker || !errors.As(err, &lack) {
		return image, err
	}
	if !localZKInstalled() {
		return "", missing("ZooKeeper (Debian's libzookeeper-java, or Docker with an image)")
	}
	return "", nil
}

func (s *site) addServers(config ZKConfig, size int) error {
	var certs *Certs
	var peers []string
	var err error
	if config.TLS != NoTLS {
		if certs, err = NewCerts(s.dir); err != nil {
			return err
		}
	}
	if size > 1 {
		if peers, err = s.peerLines(size); err != nil {
			return err
		}
	}
	for id := 1; id <= size; id++ {
		z := &ZooKeeper{spec: zkSpec{ZKConfig: config, dir: filepath.Join(s.dir, strconv.Itoa(id)), certs: certs, id: id, peers: peers}}
		if err := s.ports.reserve(&z.spec.client, &z.spec.secure); err != nil {
			return err
		}
		if s.docker != nil {
			z.runner = &containerZK{spec: &z.spec, host: s.docker}
		} else {
			z.runner = &localZK{spec: &z.spec}
		}
		s.servers = append(s.servers, z)
	}
	return nil
}

// peerLines returns the lines of zoo.cfg by which the servers find each other.
func (s *site) peerLines(size int) ([]string, error) {
	var lines []string
	for id := 1; id <= size; id++ {
		if s.docker != nil {
			lines = append(lines, fmt.Sprintf("server.%d=%s:2888:3888;%s", id, s.docker.address(id), containerPort))
			continue
		}
		var quorum, election port
		if err := s.ports.reserve(&quorum, &election); err != nil {
			return nil, err
		}
		lines = append(lines, fmt.Sprintf("server.%d=%s:%s:%s", id, loopback, quorum, election))
	}
	return lines, nil
}

// each does something to all servers at once.
func (s *site) each(do func(*ZooKeeper) error) error {
	errs := make([]error, len(s.servers))
	var all sync.WaitGroup
	for i, server := range s.servers {
		all.Go(func() { errs[i] = do(server) })
	}
	all.Wait()
	return errors.Join(errs...)
}

func (s *site) tearDown() error {
	err := s.each((*ZooKeeper).retire)
	if s.docker != nil {
		err = errors.Join(err, s.docker.close())
	}
	s.ports.release()
	return errors.Join(err, os.RemoveAll(s.dir))
}
