package testbed

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// account names the user and the database on an SQL server.
const account = "sfnode"

// ServerConfig describes a MariaDB, PostgreSQL, Redis or etcd server. The zero
// value asks for no password, and keeps every write that it has acknowledged.
type ServerConfig struct {
	Settings []string // "name=value" in the server's own names; they override the defaults
	Password string   // if set, clients must give it
	TLS      TLSMode  // if set, Addr speaks only TLS
}

// recipe is what differs from one kind of Server to the next.
type recipe struct {
	command    func() *exec.Cmd
	readyLine  string    // what it logs once it serves
	stopSignal os.Signal // ends it with no chance to save anything
	url        url.URL   // without the host
	// afterFirstStart, if set, does the setting up that needs a live server.
	afterFirstStart func(context.Context) error
	// peers are the members of a cluster after the first. Their data is in the first one's directory.
	peers []member
	// If the system is [Chosen], version finds the version in what the server logs.
	system  string
	version *regexp.Regexp
}

// member is one process of a Server.
type member struct {
	port    port
	command func() *exec.Cmd
	process *Process // of its last start
	running bool
}

// Server is a real MariaDB, PostgreSQL, Redis or etcd: a local process on a
// loopback port, with its data in a private directory. Its methods are safe for
// concurrent use.
type Server struct {
	config ServerConfig
	dir    string
	port   port
	ports  ports
	certs  *Certs
	recipe recipe

	mu      sync.Mutex
	members []member
	closed  bool
}

// startServer starts what prepare describes, after prepare has filled s.dir.
func startServer(ctx context.Context, config ServerConfig, prepare func(context.Context, *Server) (recipe, error)) (*Server, error) {
	dir, err := os.MkdirTemp("", "sfnode-db-")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	s := &Server{config: config, dir: dir}
	err = s.ports.reserve(&s.port)
	if err == nil && config.TLS != NoTLS {
		s.certs, err = NewCerts(dir)
	}
	if err == nil {
		s.recipe, err = prepare(ctx, s)
	}
	if err == nil {
		s.members = append([]member{{port: s.port, command: s.recipe.command}}, s.recipe.peers...)
		err = s.Start(ctx)
	}
	if err == nil && Chosen(s.recipe.system) != "" {
		err = s.confirm()
	}
	if err == nil && s.recipe.afterFirstStart != nil {
		err = s.recipe.afterFirstStart(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Addr is the server's host:port, which never changes.
func (s *Server) Addr() string { return s.port.addr() }

// Addrs is Addr, and then the address of each other member of a cluster.
func (s *Server) Addrs() []string {
	addrs := []string{s.Addr()}
	for _, peer := range s.recipe.peers {
		addrs = append(addrs, peer.port.addr())
	}
	return addrs
}

// URL names the server, with the credentials and the database.
func (s *Server) URL() string { return s.URLVia(strings.Join(s.Addrs(), ",")) }

// URLVia is URL with another host:port, such as a Proxy's.
func (s *Server) URLVia(addr string) string {
	u := s.recipe.url
	u.Host = addr
	return u.String()
}

// Certs returns the server's certificates, or nil under NoTLS.
func (s *Server) Certs() *Certs { return s.certs }

// Start starts what was killed on its old data, and waits until it serves.
func (s *Server) Start(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errClosed
	}
	// No member of a cluster is ready before a majority runs.
	for i := range s.members {
		if m := &s.members[i]; !m.running {
			cmd := m.command()
			cmd.Dir = s.dir
			process, err := StartProcess(cmd)
			if err != nil {
				return err
			}
			m.process, m.running = process, true
		}
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for _, m := range s.members {
		if err := m.awaitReady(ctx, s.recipe.readyLine); err != nil {
			return err
		}
	}
	return nil
}

func (m *member) awaitReady(ctx context.Context, readyLine string) error {
	return m.process.Await(ctx, func() error {
		if !strings.Contains(m.process.Output(), readyLine) {
			return fmt.Errorf("it has not logged %q", readyLine)
		}
		var dialer net.Dialer
		conn, err := dialer.DialContext(ctx, "tcp", m.port.addr())
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

func (s *Server) confirm() error {
	for _, m := range s.members {
		var reported string
		if match := s.recipe.version.FindStringSubmatch(m.process.Output()); match != nil {
			reported = match[1]
		}
		if err := confirm(s.recipe.system, reported); err != nil {
			return err
		}
	}
	return nil
}

// Kill crashes the server, or every member of a cluster.
func (s *Server) Kill(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.kill(ctx, s.members)
}

// KillMember crashes the member that has the i-th of Addrs.
func (s *Server) KillMember(ctx context.Context, i int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.kill(ctx, s.members[i:i+1])
}

func (s *Server) kill(ctx context.Context, members []member) (err error) {
	for i := range members {
		if m := &members[i]; m.running {
			_ = m.process.Signal(s.recipe.stopSignal) // fails only if it has ended
			_, waitErr := m.process.Wait(ctx)
			m.process.Kill()
			m.running, err = false, errors.Join(err, waitErr)
		}
	}
	return err
}

// Close kills the server and removes its data.
func (s *Server) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.kill(ctx, s.members)
	s.closed = true
	s.ports.release()
	return errors.Join(err, os.RemoveAll(s.dir))
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }

// user returns the credentials of a URL.
func (s *Server) user(name string) *url.Userinfo {
	if s.config.Password == "" {
		return url.User(name)
	}
	return url.UserPassword(name, s.config.Password)
}

// flags turns the defaults, then the caller's settings, into --name=value.
func (s *Server) flags(defaults []string) []string {
	flags := slices.Concat(defaults, s.config.Settings)
	for i := range flags {
		flags[i] = "--" + flags[i]
	}
	return flags
}

// findProgram looks on the PATH, then in directories that match the patterns.
func findProgram(name, debianPackage string, dirPatterns ...string) (string, error) {
	if found, err := exec.LookPath(name); err == nil {
		return found, nil
	}
	for _, pattern := range dirPatterns {
		if found, _ := filepath.Glob(filepath.Join(pattern, name)); len(found) > 0 {
			return found[len(found)-1], nil // the newest version
		}
	}
	return "", missing(fmt.Sprintf("%s (Debian's %s)", name, debianPackage))
}

// runStep runs a program that prepares a server's data.
func (s *Server) runStep(ctx context.Context, cmd *exec.Cmd) error {
	cmd.Dir = s.dir
	_, err := Output(ctx, cmd)
	return err
}
