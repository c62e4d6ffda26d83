package backend

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/zkclient"
)

// Protect sets the ACLs of the cluster. Without force it refuses to lock out a live node.
func (b *Backend) Protect(ctx context.Context, writers zkclient.Writers, morePaths []string, force bool) (done zkclient.Protection, err error) {
	if hasCertificate := b.config.ZooKeeper.TLSFiles.Cert != ""; !b.Session.HasCredentials() && !hasCertificate {
		return done, errors.New("give the credentials that the nodes use: --zk-auth, --zk-auth-file, --zk-keytab or --zk-kerberos")
	}
	if _, err := b.Cluster(ctx, cluster.Expectation{NoCreate: true}); err != nil {
		return done, err
	}
	if !force {
		lockedOut, err := b.Session.LockedOut(ctx, b.config.Cluster, writers)
		if err != nil {
			return done, err
		}
		if len(lockedOut) > 0 {
			return done, fmt.Errorf("nothing was changed, because these live nodes would be locked out: %s; "+
				"restart them with the new credentials, or name theirs with --allow, or use --force", strings.Join(lockedOut, ", "))
		}
	}
	if done, err = b.Session.Protect(ctx, b.config.Cluster, writers, morePaths); err != nil && done.Znodes > 0 {
		err = fmt.Errorf("only some ACLs are set, so run the command again: %w", err)
	}
	return done, err
}
