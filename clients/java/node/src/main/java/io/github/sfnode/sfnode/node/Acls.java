package io.github.sfnode.sfnode.node;

import java.util.List;
import javax.security.auth.login.Configuration;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;

/** Chooses the ACL of each new znode, as Go nodes do. */
final class Acls {
  private static final List<ACL> OPEN = Ensemble.parseAcl("world:anyone:cdrwa");
  private static final List<ACL> CREATOR = Ensemble.parseAcl("auth::cdrwa,world:anyone:r");

  /** For a new cluster, and where there is nothing to inherit. */
  final List<ACL> first;

  /** For the member znode. It tells {@code sfnode cluster acl} who the node is. */
  final List<ACL> own;

  private final boolean inherits;
  private final String cluster;
  private final String name;
  private volatile boolean mayWarn;

  /** An ACL that the user has given, if not null, is for every znode. */
  Acls(String given, boolean hasDigest, String cluster, String name) {
    boolean hasCredentials = hasDigest || hasJaasLogin();
    // Under Kerberos, the creator's name may hold its host, and would lock out all other hosts.
    first = given != null ? Ensemble.parseAcl(given) : hasDigest ? CREATOR : OPEN;
    own = given == null && hasCredentials ? CREATOR : first;
    inherits = given == null && (hasCredentials || Boolean.getBoolean("zookeeper.client.secure"));
    mayWarn = hasCredentials;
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

  /** Returns the ACL of a znode in a cluster: its parent's, so that every node may use it. */
  List<ACL> below(ZooKeeper zk, String parent) throws KeeperException, InterruptedException {
    List<ACL> acl = inherits ? read(zk, parent) : null;
    // A narrower entry could lock its holder out of the new znode, and hides the digests from it.
    return acl == null || acl.stream().anyMatch(e -> isNarrow(e) || isMasked(e)) ? first : acl;
  }

  /** Spots a digest as the server shows it to a stranger. No password matches a copy of it. */
  private static boolean isMasked(ACL entry) {
    return "digest".equals(entry.getId().getScheme()) && entry.getId().getId().endsWith(":x");
  }

  private static boolean isNarrow(ACL entry) {
    return (entry.getPerms() & Perms.CREATE) != 0 && entry.getPerms() != Perms.ALL;
  }

  /** Logs, once, that the node's credentials do not protect the directory. */
  void warnIfOpen(ZooKeeper zk, String directory) throws KeeperException, InterruptedException {
    List<ACL> acl = mayWarn ? read(zk, directory) : null;
    if (acl != null && acl.stream().anyMatch(Acls::isOpen)) {
      mayWarn = false;
      // Its thread ends once the line is written.
      new Log(cluster, name)
          .warn(
              "anyone can change this cluster's znodes, although this node has credentials;"
                  + " once every node has them, run `sfnode cluster acl`");
    }
  }

  private static boolean isOpen(ACL entry) {
    return "world".equals(entry.getId().getScheme()) && entry.getPerms() != Perms.READ;
  }

  /** Returns null if the node may not read it. */
  private static List<ACL> read(ZooKeeper zk, String path)
      throws KeeperException, InterruptedException {
    try {
      return zk.getACL(path, new Stat());
    } catch (KeeperException.NoAuthException e) {
      return null;
    }
  }
}
