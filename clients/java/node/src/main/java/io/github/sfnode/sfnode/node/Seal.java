package io.github.sfnode.sfnode.node;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.DataInconsistencyException;
import org.apache.zookeeper.KeeperException.NoAuthException;
import org.apache.zookeeper.KeeperException.NoNodeException;
import org.apache.zookeeper.KeeperException.NodeExistsException;
import org.apache.zookeeper.KeeperException.NotEmptyException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;

/**
 * A znode with a random name, which each session replaces before its first write. The leader allows
 * that only if the session's server shows the leader's own seal. So nothing is written through a
 * server that rejoined with other data. It is safe for concurrent use.
 */
final class Seal {
  /** Only the name of a seal counts, so it needs no ACL of the cluster's. */
  private static final List<ACL> READ_ONLY = Ensemble.parseAcl("world:anyone:r");

  /** Bounds how long such a server can keep a single seal, with which it could lead unnoticed. */
  private static final long RESEAL_AFTER = 60_000;

  /** Each session has its own, since a call to a silent server outlasts the end of its session. */
  private static final class Turns {
    final Lock lock = new ReentrantLock();
    final ZooKeeper session;
    volatile Deadline due = Deadline.in(0);

    Turns(ZooKeeper session) {
      this.session = session;
    }
  }

  private final Acls acls;
  private final String directory;
  private Turns latest;

  Seal(Acls acls, String cluster) {
    this.acls = acls;
    directory = cluster + "/@seal";
  }

  /** Returns the operations that give a cluster its seal. */
  List<Op> first(List<ACL> acl) {
    return Arrays.asList(Op.create(directory, null, acl, CreateMode.PERSISTENT), fresh());
  }

  private Op fresh() {
    return Op.create(directory + "/" + UUID.randomUUID(), null, READ_ONLY, CreateMode.PERSISTENT);
  }

  /** Sends nothing if the session has lately vouched for its server. */
  void vouch(ZooKeeper zk) throws KeeperException, InterruptedException {
    vouch(zk, false);
  }

  /** Calls that wait together share one seal, or else a write would wait behind them all. */
  void vouch(ZooKeeper zk, boolean anew) throws KeeperException, InterruptedException {
    Turns turns = turnsOf(zk);
    Deadline before = turns.due;
    turns.lock.lockInterruptibly();
    try {
      if (turns.due.passed() || (anew && turns.due == before)) {
        turns.due = Deadline.in(0);
        replace(zk);
        turns.due = Deadline.in(RESEAL_AFTER);
      }
    } catch (NoAuthException e) {
      turns.due = Deadline.in(RESEAL_AFTER); // a client need not have the right to make a seal
    } catch (NoNodeException expected) {
      // The write will find out that there is no cluster.
    } finally {
      turns.lock.unlock();
    }
  }

  private synchronized Turns turnsOf(ZooKeeper zk) {
    if (latest == null || latest.session != zk) {
      latest = new Turns(zk);
    }
    return latest;
  }

  private void replace(ZooKeeper zk) throws KeeperException, InterruptedException {
    List<String> shown = Link.children(zk, directory);
    if (shown.isEmpty()) {
      createFirst(zk);
      return;
    }
    if (shown.size() > 1) {
      // A server with other data keeps its old seal beside the later ones, also as the leader.
      throw new DataInconsistencyException();
    }
    String seal = directory + "/" + shown.get(0);
    try {
      replaceOrCheck(zk, seal);
    } catch (NoNodeException e) {
      // If it has gone from this server too, the leader had it, and another session was first.
      if (zk.exists(seal, false) != null) {
        throw new DataInconsistencyException();
      }
    }
  }

  private void replaceOrCheck(ZooKeeper zk, String seal)
      throws KeeperException, InterruptedException {
    try {
      // Before ZooKeeper 3.5.5, a restart can lose all but the first op of a multi. A lost delete
      // would leave two seals.
      zk.multi(Arrays.asList(Op.delete(seal, Store.ANY_VERSION), fresh()));
    } catch (NoAuthException e) {
      zk.multi(Collections.singletonList(Op.check(seal, Store.ANY_VERSION))); // needs no right
    }
  }

  private void createFirst(ZooKeeper zk) throws KeeperException, InterruptedException {
    try {
      zk.delete(directory, Store.ANY_VERSION); // or else two sessions could both add a seal
    } catch (NoNodeException | NotEmptyException expected) {
      // There never was one, or another session was first.
    }
    try {
      zk.multi(first(acls.below(zk, Store.parent(directory))));
    } catch (NodeExistsException e) {
      if (zk.exists(directory, false) == null) {
        throw new DataInconsistencyException();
      }
    }
  }
}
