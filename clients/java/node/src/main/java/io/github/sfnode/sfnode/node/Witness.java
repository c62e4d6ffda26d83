package io.github.sfnode.sfnode.node;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.sfnode.sfnode.SfnodeException;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.BadVersionException;
import org.apache.zookeeper.KeeperException.NoNodeException;
import org.apache.zookeeper.KeeperException.NodeExistsException;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;

/** ZooKeeper as the witness of counters in another store. It is safe for concurrent use. */
final class Witness {
  /** How long a silent witness may hold up a range. */
  private static final long TIMEOUT = 1000;

  private static final int MAX_ZNODE_NAME = 765;

  /** A counter's ledger at one version, and how the call that gave it ended. */
  static final class Page {
    static final Page DOWN = new Page(Lane.Outcome.DOWN, Ledger.EMPTY, null);

    final Lane.Outcome outcome;
    final Ledger ledger;

    private final Store.Entry read;

    private Page(Lane.Outcome outcome, Ledger ledger, Store.Entry read) {
      this.outcome = outcome;
      this.ledger = ledger;
      this.read = read;
    }
  }

  private final ExecutorService threads = Executors.newCachedThreadPool(Threads.named("witness"));
  private final Link link;
  private final Store znodes;
  private final Acls acls;
  private final Log log;
  private final String cluster;
  private final String root;

  /** While it is set, ranges pass the witness by. */
  private volatile boolean down;

  Witness(Link link, Store znodes, Options options, Log log) {
    this.link = link;
    this.znodes = znodes;
    this.log = log;
    acls = options.acl;
    cluster = ZooKeeperCounters.clusterPath(options);
    root = cluster + "@witness";
  }

  boolean isDown() {
    return down;
  }

  /** May be stale. It does not wait for a witness that is down. */
  Page consult(String name) {
    return down ? Page.DOWN : read(name);
  }

  private Page read(String name) {
    Store.Entry read = call(zk -> Store.Entry.read(zk, znode(name)));
    return read == null
        ? Page.DOWN
        : new Page(Lane.Outcome.DONE, read.decode(Ledger::of, Ledger.EMPTY), read);
  }

  /**
   * Returns how far a name came in any store, or 0. An outage is an error, and starts none here.
   */
  long reached(String name) {
    Store.Entry read =
        link.call(zk -> unlessDenied(zk, same -> Store.Entry.read(same, znode(name))));
    return read == null ? 0 : read.decode(Ledger::of, Ledger.EMPTY).next;
  }

  /** Records a new name, as `sfnode segment create` does. */
  void enter(String name, long start) {
    byte[] data = Ledger.EMPTY.with(new Ledger.Testimony(0, start, 0, 0)).toJson().bytes();
    link.call(zk -> unlessDenied(zk, same -> write(same, znode(name), data, null)));
  }

  /** A node with rights on the counters alone can still use them. */
  private static <T> T unlessDenied(ZooKeeper zk, Connection.Requests<T> requests)
      throws KeeperException, InterruptedException {
    try {
      return requests.send(zk);
    } catch (KeeperException.NoAuthException e) {
      return null;
    }
  }

  /** Tells whether ZooKeeper is up and has a znode. */
  boolean finds(String path) {
    return !down && call(zk -> zk.exists(path, false)) != null;
  }

  /**
   * Brings every ledger up to its counter. That covers those which no running node has used:
   * Leaf's, and those whose node stopped while the witness was down.
   */
  void catchUp(JdbcCounters table) {
    for (Map.Entry<String, Long> counter : table.values().entrySet()) {
      String name = counter.getKey();
      try {
        Page page = Counters.isName(name) && !Reserved.isReserved(name) ? consult(name) : Page.DOWN;
        if (page.outcome == Lane.Outcome.DONE && page.ledger.next < counter.getValue()) {
          CounterStore.Row row = table.read(name);
          if (row != null && !row.decode(Notice::of).halted()) {
            testify(name, page, new Ledger.Testimony(0, 0, 0, row.next));
          }
        }
      } catch (SfnodeException e) {
        if (CounterStore.isOutage(e)) { // a damaged counter hides no other
          throw e;
        }
      }
    }
  }

  /** Writes over a page, and reads again until that was the latest. Returns what it wrote over. */
  Page testify(String name, Page consulted, Ledger.Testimony testimony) {
    Page page = consulted;
    while (page.outcome != Lane.Outcome.DOWN) {
      Ledger changed = page.ledger.with(testimony);
      if (changed == null) {
        return new Page(Lane.Outcome.TAKEN, page.ledger, page.read);
      }
      Store.Entry read = page.read;
      Boolean written =
          call(zk -> read.isFrom(zk) && write(zk, znode(name), changed.toJson().bytes(), read));
      if (written == null || written) {
        return written == null ? Page.DOWN : page;
      }
      page = read(name);
    }
    return page;
  }

  private boolean write(ZooKeeper zk, String path, byte[] data, Store.Entry read)
      throws KeeperException, InterruptedException {
    try {
      if (read != null && read.stat != null) {
        znodes.setAt(zk, path, data, read.stat.getVersion());
      } else {
        ensureRoot(zk);
        znodes.inDirectory(zk, root + "/counters", same -> znodes.create(same, path, data));
      }
      return true;
    } catch (BadVersionException | NodeExistsException | NoNodeException e) {
      return false;
    }
  }

  private void ensureRoot(ZooKeeper zk) throws KeeperException, InterruptedException {
    if (zk.exists(root, false) == null) {
      try {
        zk.create(root, rootData(), acls.below(zk, cluster), CreateMode.PERSISTENT);
      } catch (NodeExistsException expected) {
        // Another node was first.
      } catch (NoNodeException e) {
        throw Errors.UNAVAILABLE.of("the cluster's znode is gone", e);
      }
    }
  }

  private static byte[] rootData() {
    return new Json().put("format", 1).bytes();
  }

  /** Ends an outage with a write, since a read would not show a missing right. */
  boolean comesBack() {
    Connection.Requests<Stat> rewrite =
        zk -> {
          ensureRoot(zk);
          return zk.setData(root, rootData(), Store.ANY_VERSION);
        };
    if (!down || call(rewrite) == null) {
      return false;
    }
    down = false;
    log.info("the witness of the counters answers again");
    return true;
  }

  void remove(String name) {
    link.call(zk -> ZooKeeperCounters.delete(zk, znode(name)));
  }

  /** Returns null if the witness is down. */
  private <T> T call(Connection.Requests<T> requests) {
    Future<T> reply = null;
    try {
      reply = threads.submit(() -> link.call(requests));
      return reply.get(TIMEOUT, MILLISECONDS);
    } catch (ExecutionException | TimeoutException e) {
      if (!down) {
        down = true;
        log.warn(
            "going on with no witness; counters can repeat if their store loses writes now: "
                + (e.getCause() instanceof SfnodeException
                    ? e.getCause().getMessage()
                    : "ZooKeeper did not answer in time"));
      }
      return null;
    } catch (InterruptedException | RejectedExecutionException e) {
      throw Counters.closed();
    } finally {
      if (reply != null) {
        reply.cancel(true);
      }
    }
  }

  private String znode(String name) {
    String part = Cluster.escape(name);
    return root
        + "/counters/"
        + (part.length() > MAX_ZNODE_NAME ? "@" + Origin.sha256(name) : part);
  }

  void close() {
    threads.shutdownNow();
  }
}
