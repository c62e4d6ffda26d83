package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/daemon"
)

const (
	readyTimeout = 3 * time.Second
	// maxReadyReply bounds how much of a refusal is quoted.
	maxReadyReply = 1 << 10
)

func readyCommand() *cobra.Command {
	var listen, cert, announced string
	command := &cobra.Command{
		Use:   "ready [URL]",
		Short: "Exit 0 if a daemon can issue IDs",
		Long: fmt.Sprintf("Exit 0 if a daemon's /readyz answers 200 within %v, and 1 with the cause if not.\n\n"+
			"This is the health check for images that have no shell. A URL that has a path is used unchanged.\n"+
			"A certificate is verified unless the address is a loopback IP address.", readyTimeout),
		Example: "  sfnode ready\n  sfnode ready http://127.0.0.1:8081",
		Args:    cobra.MaximumNArgs(1),
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			if inImage() && isOpen(command.Flags(), "listen") {
				announced = daemon.Announced()
			}
			return applySettings(command)
		},
		RunE: func(command *cobra.Command, args []string) error {
			address := cmp.Or(announced, listen)
			if len(args) == 1 {
				address = args[0]
			}
			target, err := readyURL(address, cert != "")
			if err != nil {
				return err
			}
			if err := askReady(command.Context(), target); err != nil {
				return fmt.Errorf("not ready: %w", err)
			}
			_, err = fmt.Fprintln(command.OutOrStdout(), "ready")
			return err
		},
	}
	// Named as in serve, so that the daemon's own variables and file set them.
	flags := command.Flags()
	flags.StringVar(&listen, "listen", defaultListen, "the daemon's HTTP `address`, when no URL is given")
	flags.StringVar(&cert, "tls-cert", "", "the daemon's certificate `file`; if it has one, it is asked over TLS")
	flags.String("config", "", "the daemon's YAML `file` of settings")
	return command
}

// readyURL takes a URL or a listening address, in which a wildcard stands for loopback.
func readyURL(address string, hasTLS bool) (*url.URL, error) {
	address = strings.TrimSpace(address)
	if !strings.Contains(address, "://") {
		scheme := "http://"
		if hasTLS {
			scheme = "https://"
		}
		address = scheme + address
	}
	target, err := url.Parse(address)
	if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		// Not quoted, as a URL may hold a password.
		return nil, errors.New("the daemon's address is malformed; want http://host:port, host:port or :port")
	}
	// A Go server on any wildcard, [::] too, accepts IPv4.
	if host := target.Hostname(); host == "" || net.ParseIP(host).IsUnspecified() {
		target.Host = strings.TrimSuffix(net.JoinHostPort("127.0.0.1", target.Port()), ":")
	}
	if target.Path == "" || target.Path == "/" {
		target.Path = "/readyz"
	}
	return target, nil
}

func askReady(ctx context.Context, target *url.URL) error {
	ctx, cancel := context.WithTimeoutCause(ctx, readyTimeout, fmt.Errorf("no answer within %v", readyTimeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return err
	}
	// A daemon's certificate seldom names loopback, where nobody can come between.
	onThisHost := net.ParseIP(target.Hostname()).IsLoopback()
	// Only the daemon's own word counts: no proxy from the environment, and no redirect.
	client := http.Client{
		Transport:     &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: onThisHost}},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	reply, err := client.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode == http.StatusOK {
		return nil
	}
	body, _ := io.ReadAll(io.LimitReader(reply.Body, maxReadyReply)) // the status is cause enough
	return fmt.Errorf("%s answers %d: %#q", target.Redacted(), reply.StatusCode, strings.TrimSpace(string(body)))
}
