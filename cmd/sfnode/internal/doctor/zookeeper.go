package doctor

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/credentials"
	"github.com/sfnode/sfnode/internal/abridge"
	"github.com/sfnode/sfnode/internal/pathname"
	"github.com/sfnode/sfnode/internal/zkpath"
	"github.com/sfnode/sfnode/lease"
)

var (
	zooKeeperVersion = regexp.MustCompile(`Zookeeper version: (\d+)\.(\d+)\.(\d+)`)
	zooKeeperMode    = regexp.MustCompile(`Mode: ([\w-]+)`)
)

func (e *exam) startZooKeeperChecks() (reached *check) {
	client := e.stores.Session
	where := strings.Join(client.Servers(), ",") + client.Path("")
	reached = e.start("store", where, func(ctx context.Context) findings {
		return reach(ctx, func(ctx context.Context) error {
			_, err := e.stores.Leases.Get(ctx, pathname.Escape(e.config.Backend.Cluster))
			e.certificates.noteOutdated("ZooKeeper", err)
			return err
		})
	})
	for _, server := range client.Servers() {
		e.start("version", server, func(ctx context.Context) findings {
			summary, err := client.Summary(ctx, server)
			e.certificates.noteOutdated("ZooKeeper", err)
			return judgeSummary(summary, err, len(client.Servers()))
		}, reached)
	}
	if len(client.Servers()) > 1 {
		e.start("agreement", where, e.checkAgreement, reached)
	}
	e.start("credentials", where, e.checkZooKeeperRights, reached)
	e.start("acls", where, e.checkACLs, reached)
	e.start("durability", where, func(context.Context) findings {
		return found(Unknown, "ZooKeeper does not tell its clients whether it syncs its log",
			"check on each server that forceSync is not set to no, and that the data directories last")
	})
	return reached
}

// judgeSummary reads one server's answer to srvr. The ensemble as a whole has answered.
func judgeSummary(summary string, err error, servers int) findings {
	version, mode := zooKeeperVersion.FindStringSubmatch(summary), zooKeeperMode.FindStringSubmatch(summary)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case untrusted:
		return found(Warning, "this server cannot be used: "+err.Error(), "replace its certificate, or check --zk-tls-ca and the server's name")
	case err != nil:
		return found(Warning, "this server does not answer: "+err.Error(), "start it, or take it out of --zk")
	case strings.Contains(summary, "not currently serving"):
		return found(Warning, "this server runs, but is not part of a quorum", "read its log")
	case version == nil || mode == nil:
		return found(Unknown, "the server does not answer the command srvr", "add srvr to 4lw.commands.whitelist")
	}
	numbers := make([]int, 3)
	for i := range numbers {
		numbers[i], _ = strconv.Atoi(version[i+1]) // digits only
	}
	described := fmt.Sprintf("ZooKeeper %s, %s", strings.Join(version[1:], "."), mode[1])
	if mode[1] == "standalone" && servers > 1 {
		return found(Warning, described+"; it shares no data with other servers in --zk, so nodes on different servers can issue the same IDs",
			"name only the servers of one ensemble, and check the server.N lines in each zoo.cfg")
	}
	if slices.Compare(numbers, []int{3, 5, 5}) < 0 {
		return found(Warning, described+"; before 3.5.5, a restart can undo part of a multi (ZOOKEEPER-3127)", "upgrade ZooKeeper")
	}
	return passed("%s", described)
}

// checkZooKeeperRights is the only test of a digest password: ZooKeeper takes any, and all may read.
func (e *exam) checkZooKeeperRights(ctx context.Context) findings {
	config := e.config.Backend
	own := pathname.Escape(config.Cluster)
	keys := e.writtenKeys()
	if !e.config.NoSnowflake {
		keys = append(keys, own+"/"+zkpath.Workers)
	}
	if !e.config.NoSegments && len(config.SegmentURLs) == 0 {
		keys = append(keys, own+"/"+zkpath.Segments)
	}
	if len(keys) == 0 {
		keys = append(keys, own+"/"+zkpath.Sequences)
	}
	for _, key := range keys {
		if err := e.stores.Session.MayWrite(ctx, e.stores.Leases.Locate(key)); err != nil {
			return unanswered(err, "give the credentials that the cluster's other nodes have")
		}
	}
	return passed("this identity may write")
}

func (e *exam) checkACLs(ctx context.Context) findings {
	const advice = "give every node credentials, and then run `sfnode cluster acl`; see docs/how-to/zookeeper-security.md"
	open, err := e.stores.Session.OpenZnodes(ctx, e.config.Backend.Cluster)
	var stored lease.Entry
	if err == nil {
		stored, err = e.stores.Leases.Get(ctx, pathname.Escape(e.config.Backend.Cluster))
	}
	access, exists := e.config.Backend.ZooKeeper, stored.Version != 0
	switch {
	case err != nil:
		return unanswered(err, "give the credentials that the cluster's other nodes have")
	case len(open) > 0:
		return found(Warning, "anyone who reaches ZooKeeper can change "+abridge.List(open), advice)
	case exists && access.TLSFiles.Cert != "": // its new znodes take the cluster's ACL
	case !e.stores.Session.HasCredentials():
		return found(Warning, "no credentials are given, so anyone could change the znodes that serve creates", advice)
	case !exists && access.Auth == credentials.Secret{}:
		return found(Unknown, "the cluster does not exist yet, and a Kerberos name with a host creates one that anyone can change",
			"run this command again after `sfnode cluster init`")
	}
	return passed("the cluster has no znode that anyone can change")
}
