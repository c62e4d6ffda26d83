package io.github.sfnode.sfnode.node;

import java.util.List;
import java.util.UUID;
import javax.security.auth.login.Configuration;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.InvalidACLException;
import org.apache.zookeeper.KeeperException.NoAuthException;
import org.apache.zookeeper.KeeperException.NoNodeException;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;

/** Chooses the ACL of each new znode, as Go nodes do. It is safe for concurrent use. */
final class Acls {
  static final List<ACL> OPEN = Ensemble.parseAcl("world:anyone:cdrwa");
  private static final List<ACL> CREATOR = Ensemble.parseAcl("auth::cdrwa,world:anyone:r");

  /** For the member znode. It tells {@code sfnode cluster acl} who the node is. */
  final List<ACL> own;

  final boolean hasCredentials;

  /** Also counts a TLS certificate. A node with no identity can only use an open cluster. */
  final boolean mayHaveIdentity;

  private final boolean inherits;
  private final boolean hasDigest;
  private final String members;
  private final String cluster;
  private final String name;

  /** Null until the server has shown what it makes of the node's SASL login. */
  private volatile List<ACL> first;

  private volatile boolean mayWarn;

  /** An ACL that the user has given, if not null, is for every znode. */
  Acls(String given, Ensemble ensemble, String cluster, String name) {
    hasDigest = ensemble.digest != null;
    hasCredentials = hasDigest || hasJaasLogin();
    mayHaveIdentity = hasCredentials || Boolean.getBoolean("zookeeper.client.secure");
    own = given != null ? Ensemble.parseAcl(given) : hasCredentials ? CREATOR : OPEN;
    inherits = given == null && mayHaveIdentity;
    first = given == null && hasCredentials && !hasDigest ? null : own;
    mayWarn = hasCredentials;
    members = Cluster.path(ensemble.chroot, cluster) + "/members";
    this.cluster = cluster;
    this.name = name;
  }

  private static boolean hasJaasLogin() {
    try {
      String section = System.getProperty("zookeeper.sasl.clientconfig", "Client");
      return Boolean.parseBoolean(System.getProperty("zookeeper.sasl.client", "true"))
          && Configuration.getConfiguration().getAppConfigurationEntry(section) != null;
    } catch (SecurityException e) {
      return false;
    }
  }

  /**
   * Returns the ACL where there is nothing to inherit. Servers differ in whether they keep the host
   * of a Kerberos principal, which would lock out all other hosts. So it tries that out.
   */
  List<ACL> first(ZooKeeper zk, String directory) throws KeeperException, InterruptedException {
    if (first != null) {
      return first;
    }
    String probe = directory + "/sfnode-probe-" + UUID.randomUUID();
    try {
      zk.create(probe, null, CREATOR, CreateMode.EPHEMERAL);
    } catch (InvalidACLException e) {
      return OPEN; // the JVM has a JAAS login, but the server has no SASL
    } catch (NoNodeException e) {
      return first(zk, Store.parent(directory));
    }
    learnFrom(zk, probe);
    zk.delete(probe, Store.ANY_VERSION);
    return first;
  }

  /** Reads a znode that was created with {@link #own}, which spares a later probe. */
  void learnFrom(ZooKeeper zk, String znode) throws KeeperException, InterruptedException {
    if (first == null) {
      boolean namesHost =
          zk.getACL(znode, new Stat()).stream()
              .anyMatch(entry -> is("sasl", entry) && entry.getId().getId().contains("/"));
      first = namesHost ? OPEN : CREATOR;
    }
  }

  /** Returns the ACL of a znode in a cluster: its parent's, so that every node may use it. */
  List<ACL> below(ZooKeeper zk, String parent) throws KeeperException, InterruptedException {
    List<ACL> acl = inherited(zk, parent);
    return acl == null ? first(zk, parent) : acl;
  }

  /** Returns null if there is nothing to inherit. */
  List<ACL> inherited(ZooKeeper zk, String parent) throws KeeperException, InterruptedException {
    List<ACL> acl = inherits ? read(zk, parent) : null;
    // A narrower entry could lock its holder out of the new znode, and hides the digests from it.
    if (acl == null || acl.stream().anyMatch(Acls::isNarrow)) {
      return null;
    }
    if (isMasked(acl)) {
      throw KeeperException.create(KeeperException.Code.NOAUTH, parent);
    }
    // A password protects what it creates, as soon as that locks out no live node.
    // A longer ACL was opened on purpose, for nodes that are about to lose their password.
    return hasDigest && acl.size() == 1 && isOpen(acl) && !someNodeLacksDigest(zk) ? null : acl;
  }

  private boolean someNodeLacksDigest(ZooKeeper zk) throws KeeperException, InterruptedException {
    for (String member : Link.children(zk, members)) {
      try {
        List<ACL> acl = read(zk, members + "/" + member);
        if (acl == null || acl.stream().noneMatch(entry -> is("digest", entry))) {
          return true;
        }
      } catch (NoNodeException expected) {
        // It has just left.
      }
    }
    return false;
  }

  /** Logs, once, that the node's credentials do not protect the directory. */
  void warnIfOpen(ZooKeeper zk, String directory) throws KeeperException, InterruptedException {
    List<ACL> acl = mayWarn ? read(zk, directory) : null;
    if (acl != null && isOpen(acl)) {
      mayWarn = false;
      // Its thread ends once the line is written.
      new Log(cluster, name)
          .warn(
              "anyone can change this cluster's znodes, although this node has credentials;"
                  + " once every node has them, run `sfnode cluster acl`");
    }
  }

  /** Spots a digest as the server shows it to a stranger. No password matches a copy of it. */
  static boolean isMasked(List<ACL> acl) {
    return acl.stream().anyMatch(e -> is("digest", e) && e.getId().getId().endsWith(":x"));
  }

  static boolean isOpen(List<ACL> acl) {
    return acl.stream().anyMatch(entry -> is("world", entry) && entry.getPerms() != Perms.READ);
  }

  private static boolean isNarrow(ACL entry) {
    return (entry.getPerms() & Perms.CREATE) != 0 && entry.getPerms() != Perms.ALL;
  }

  static boolean is(String scheme, ACL entry) {
    return scheme.equals(entry.getId().getScheme());
  }

  /** Returns null if the node may not read it. */
  static List<ACL> read(ZooKeeper zk, String path) throws KeeperException, InterruptedException {
    try {
      return zk.getACL(path, new Stat());
    } catch (NoAuthException e) {
      return null;
    }
  }
}
