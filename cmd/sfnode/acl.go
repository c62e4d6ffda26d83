package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/credentials"
	"github.com/sfnode/sfnode/internal/zkclient"
)

func aclCommand(config *backend.Config) *cobra.Command {
	var allowed, allowedFiles, sequences []string
	var force bool
	command := &cobra.Command{
		Use:   "acl",
		Short: "Let only your credentials, and those of --allow, change the cluster's znodes",
		Long: "Let only your credentials, and those of --allow, change the cluster's znodes. Anyone can still read them.\n\n" +
			"For a first password, restart each node with it, then run this command with it.\n" +
			"For a new one, run it with the old one and --allow NEW, restart each node with NEW, then run it with NEW alone.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if !config.ZooKeeper.Given() {
				return errors.New("ACLs are ZooKeeper's; give --zk")
			}
			writers, err := readWriters(allowed, allowedFiles)
			for _, sequence := range sequences {
				err = errors.Join(err, zkclient.CheckPath(sequence))
			}
			if err != nil {
				return err
			}
			return administer(command, config, backend.Parts{Leases: true}, func(_ context.Context, stores *backend.Backend) error {
				// A large cluster takes longer than other commands may. Each request has its own limit.
				done, err := stores.Protect(command.Context(), writers, sequences, force)
				if err != nil {
					return err
				}
				for _, znode := range done.Closed {
					command.PrintErrf("sfnode: you may not change the ACL of %q; nodes need to create there only if its child is lost or missing\n", znode)
				}
				return printf(command, "The %d znodes of cluster %q can now be changed by %s.\n", done.Znodes, config.Cluster, strings.Join(done.Writers, ", "))
			})
		},
	}
	flags := command.Flags()
	flags.StringArrayVar(&allowed, "allow", nil, "also let this `identity` write: digest:USER:PASSWORD, sasl:NAME, x509:NAME or world:anyone; may be repeated")
	flags.StringArrayVar(&allowedFiles, "allow-file", nil, "`file` that holds one value of --allow; may be repeated")
	flags.StringArrayVar(&sequences, "sequence-path", nil, "also set the ACL of the sequence at this `path`, outside the cluster; may be repeated")
	flags.BoolVar(&force, "force", false, "go on even if that locks out a live node")
	return command
}

func readWriters(values, files []string) (writers zkclient.Writers, err error) {
	for _, file := range files {
		value, err := credentials.Secret{File: file}.Load("--allow")
		if err != nil {
			return writers, err
		}
		values = append(values, value)
	}
	for _, value := range values {
		if err := writers.Add(value); err != nil {
			return writers, fmt.Errorf("--allow: %w", err)
		}
	}
	return writers, nil
}
