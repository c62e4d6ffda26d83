package io.github.sfnode.sfnode.node;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.sfnode.sfnode.SfnodeException;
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

    /** Is null if the ledger is absent. */
    private final Integer version;

    private Page(Lane.Outcome outcome, Ledger ledger, Integer version) {
      this.outcome = outcome;
      this.ledger = ledger;
      this.version = version;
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
    Stat stat = new Stat();
    byte[] data =
        call(
            zk -> {
              try {
                byte[] stored = zk.getData(znode(name), false, stat);
                return stored == null ? new byte[0] : stored;
              } catch (NoNodeException e) {
                return new byte[0];
              }
            });
    if (data == null) {
      return Page.DOWN;
    }
    try {
      return stat.getCzxid() == 0
          ? new Page(Lane.Outcome.DONE, Ledger.EMPTY, null)
          : new Page(Lane.Outcome.DONE, Ledger.of(Json.parse(data)), stat.getVersion());
    } catch (IllegalArgumentException e) {
      throw Errors.REFUSED.of("cannot use " + znode(name) + ": " + e.getMessage(), e);
    }
  }

  /** Writes over a page, and reads again until that was the latest. Returns what it wrote over. */
  Page testify(String name, Page consulted, Ledger.Testimony testimony) {
    Page page = consulted;
    while (page.outcome != Lane.Outcome.DOWN) {
      Ledger changed = page.ledger.with(testimony);
      if (changed == null) {
        return new Page(Lane.Outcome.TAKEN, page.ledger, page.version);
      }
      Integer version = page.version;
      Boolean written = call(zk -> write(zk, znode(name), changed.toJson().bytes(), version));
      if (written == null || written) {
        return written == null ? Page.DOWN : page;
      }
      page = read(name);
    }
    return page;
  }

  private boolean write(ZooKeeper zk, String path, byte[] data, Integer version)
      throws KeeperException, InterruptedException {
    try {
      if (version != null) {
        ZooKeeperCounters.swap(zk, path, data, version);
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
    return root + "/counters/" + (part.length() > MAX_ZNODE_NAME ? "@" + Origin.sha256(name) : part);
  }

  void close() {
    threads.shutdownNow();
  }
}
