package io.github.sfnode.sfnode.node;

import static java.util.stream.Collectors.toList;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.InvalidACLException;
import org.apache.zookeeper.KeeperException.NoAuthException;
import org.apache.zookeeper.KeeperException.NoNodeException;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.data.Stat;

/** Notes who may change a cluster, and puts that back after a loss of data. */
final class ClusterAcl {
  /** As last read, in the journal's form, or empty. A digest holds a hash, and no password. */
  List<Json> seen = Collections.emptyList();

  private final Connection connection;
  private final Acls acls;
  private final String top;
  private final List<String> trees;
  private Stat seenAt;

  /** Set while the znodes below the top may still have another ACL. */
  private boolean unfinished;

  ClusterAcl(Connection connection, Acls acls, String top) {
    this.connection = connection;
    this.acls = acls;
    this.top = top;
    trees = Arrays.asList(top, top + "@witness");
  }

  /**
   * Takes the stat of the cluster's znode, and costs a request only if the ACL may have changed.
   */
  void note(Stat stat) {
    if (!acls.mayHaveIdentity
        || (seenAt != null
            && seenAt.getCzxid() == stat.getCzxid()
            && seenAt.getAversion() == stat.getAversion())) {
      return;
    }
    List<ACL> acl = connection.call(zk -> Acls.read(zk, top));
    seenAt = stat;
    if (acl != null) {
      seen = acl.stream().map(ClusterAcl::encode).collect(toList());
    }
  }

  /**
   * Never opens a cluster, and keeps in this node, whose password may be newer than the ACL.
   *
   * @param own is a znode that this node's password alone may protect, so no other can mend it
   */
  void restore(List<Json> remembered, String own) {
    List<ACL> former = remembered.stream().map(ClusterAcl::decode).collect(toList());
    if (former.isEmpty() || Acls.isOpen(former) || Acls.isMasked(former)) {
      return;
    }
    if (!unfinished && former.equals(connection.call(zk -> Acls.read(zk, top)))) {
      connection.call(zk -> protect(zk, own, former));
      return;
    }
    unfinished = true;
    List<ACL> target = connection.call(zk -> protectTop(zk, former));
    for (Queue<String> queue = new ArrayDeque<>(trees); !queue.isEmpty(); ) {
      String znode = queue.remove();
      connection
          .call(zk -> protect(zk, znode, target))
          .forEach(child -> queue.add(znode + "/" + child));
    }
    for (String above = Store.parent(top); !above.isEmpty(); above = Store.parent(above)) {
      String ancestor = above;
      connection.call(zk -> admit(zk, ancestor, target));
    }
    unfinished = false;
  }

  /** Only the server knows what auth: stands for, so the result is read back. */
  private List<ACL> protectTop(ZooKeeper zk, List<ACL> former)
      throws KeeperException, InterruptedException {
    List<ACL> wanted = new ArrayList<>(former);
    if (acls.hasCredentials) {
      wanted.addAll(Ids.CREATOR_ALL_ACL);
    }
    try {
      zk.setACL(top, wanted, Store.ANY_VERSION);
    } catch (InvalidACLException e) {
      zk.setACL(top, former, Store.ANY_VERSION); // a JAAS login on a server with no SASL
    }
    return zk.getACL(top, new Stat()).stream().distinct().collect(toList());
  }

  /** Lists the children only afterwards, so that a new one either is found or inherits. */
  private static List<String> protect(ZooKeeper zk, String znode, List<ACL> target)
      throws KeeperException, InterruptedException {
    try {
      Stat stat = new Stat();
      if (!zk.getACL(znode, stat).equals(target) && stat.getEphemeralOwner() == 0) {
        zk.setACL(znode, target, Store.ANY_VERSION);
      }
      return stat.getEphemeralOwner() == 0 ? zk.getChildren(znode, false) : Collections.emptyList();
    } catch (NoNodeException | NoAuthException e) {
      return Collections.emptyList(); // one that is another's must not leave the rest open
    }
  }

  /**
   * Lets the cluster's writers create below an ancestor, as they must after the next loss. It takes
   * no right away, unless all the children are the cluster's.
   */
  private Stat admit(ZooKeeper zk, String ancestor, List<ACL> target)
      throws KeeperException, InterruptedException {
    try {
      Stat stat = new Stat();
      List<ACL> acl = new ArrayList<>(zk.getACL(ancestor, stat));
      if (zk.getChildren(ancestor, false).stream()
          .allMatch(child -> trees.contains(ancestor + "/" + child))) {
        return zk.setACL(ancestor, target, stat.getAversion());
      }
      if (Acls.isOpen(acl)) {
        return stat;
      }
      target.stream().filter(entry -> !Acls.is("world", entry)).forEach(acl::add);
      return zk.setACL(ancestor, acl, stat.getAversion()); // the server drops entries that repeat
    } catch (NoAuthException | KeeperException.BadVersionException e) {
      return null; // it is someone else's, or another node was first
    }
  }

  private static Json encode(ACL entry) {
    return new Json()
        .put("perms", entry.getPerms())
        .put("scheme", entry.getId().getScheme())
        .put("id", entry.getId().getId());
  }

  static ACL decode(Json entry) {
    return new ACL(
        (int) entry.number("perms", 0), new Id(entry.string("scheme"), entry.string("id")));
  }
}
