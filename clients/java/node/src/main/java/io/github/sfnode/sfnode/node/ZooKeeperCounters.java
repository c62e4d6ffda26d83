package io.github.sfnode.sfnode.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;

import io.github.sfnode.sfnode.SfnodeException;
import java.io.UnsupportedEncodingException;
import java.net.URLDecoder;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.BadVersionException;
import org.apache.zookeeper.KeeperException.NoNodeException;
import org.apache.zookeeper.KeeperException.NodeExistsException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;

/** Counters as JSON in the children of one znode, as Go's store/zk keeps them. */
final class ZooKeeperCounters implements CounterStore {
  private static final int FORMAT = 1;

  /** Is short, or a writer that lost once would keep losing to those that did not. */
  private static final int MAX_CONFLICT_PAUSE = 4;

  private final Link link;
  private final Store znodes;
  private final Ensemble ensemble;
  private final String directory;

  ZooKeeperCounters(Link link, Store znodes, Ensemble ensemble, String directory) {
    this.link = link;
    this.znodes = znodes;
    this.ensemble = ensemble;
    this.directory = directory;
  }

  static String clusterPath(Options options) {
    return options.ensemble.chroot + "/sfnode/" + Cluster.escape(options.cluster);
  }

  /**
   * Tells the counters and sequences of a cluster that ZooKeeper lacks a write made at lostWrite.
   * It runs on the thread that has the connection, and changes nothing if that loss is recorded.
   */
  static void reportLoss(Connection connection, Options options, long lostWrite, long now) {
    Store znodes = new Store(connection, options.acl, options.seal);
    Consumer<String> report =
        directory ->
            Reserved.editRecord(
                new ZooKeeperCounters(connection::call, znodes, options.ensemble, directory),
                record -> record.lose(lostWrite, now, false));
    report.accept(clusterPath(options) + "/segments");
    report.accept(clusterPath(options) + "/sequence-records");
    try {
      report.accept(options.ensemble.chroot + "/sfnode-sequence-records");
    } catch (SfnodeException e) {
      if (CounterStore.isOutage(e)) { // the sequences outside all clusters may be another user's
        throw e;
      }
    }
  }

  @Override
  public boolean create(String name, long start, long step) {
    byte[] data = encode(new Row(name, start, step, ""));
    return link.call(
        zk -> {
          try {
            znodes.inDirectory(zk, directory, same -> znodes.create(same, znode(name), data));
            return true;
          } catch (NodeExistsException e) {
            return false;
          }
        });
  }

  @Override
  public Row read(String name) {
    return link.call(
        zk -> {
          // The server answers the read only once it has caught up with its leader.
          zk.sync(directory, (code, path, context) -> {}, null);
          return get(zk, name, new Stat());
        });
  }

  @Override
  public Row advance(String name, long amount) {
    return update(name, row -> row.advanced(amount));
  }

  @Override
  public Row reshape(String name, String old, String shape) {
    return update(name, row -> row.shape.equals(old) ? row.withShape(shape) : row);
  }

  /** Writes even an unchanged counter, since only a write proves that the read was not stale. */
  private Row update(String name, UnaryOperator<Row> change) {
    Deadline deadline = Deadline.in(CALL_TIMEOUT);
    return link.call(
        zk -> {
          while (!deadline.passed()) {
            try {
              Stat stat = new Stat();
              Row found = get(zk, name, stat);
              if (found == null) {
                zk.multi(Collections.singletonList(Op.check(znode(name), Store.ANY_VERSION)));
                continue;
              }
              Row changed = change.apply(found);
              znodes.setAt(zk, znode(name), encode(changed), stat.getVersion());
              return changed;
            } catch (NoNodeException e) {
              return null;
            } catch (BadVersionException e) {
              Thread.sleep(ThreadLocalRandom.current().nextInt(MAX_CONFLICT_PAUSE));
            }
          }
          throw Store.contended(znode(name));
        });
  }

  private Row get(ZooKeeper zk, String name, Stat stat)
      throws KeeperException, InterruptedException {
    try {
      byte[] data = zk.getData(znode(name), false, stat);
      Json json = Json.parse(data == null ? "" : new String(data, UTF_8).replace("\ufeff", ""));
      Options.require(json.number("format", 0) <= FORMAT, "its format is newer; upgrade sfnode");
      Options.require(json.has("next"), "it lacks \"next\"");
      long step = json.number("step", CounterSettings.DEFAULT_STEP);
      return new Row(name, json.number("next", 0), step, json.string("shape"));
    } catch (NoNodeException e) {
      return null;
    } catch (IllegalArgumentException e) {
      throw Errors.REFUSED.of(
          "it is not like {\"format\":1,\"next\":1,\"step\":1000}: " + e.getMessage(), e);
    }
  }

  private static byte[] encode(Row row) {
    return new Json()
        .put("format", FORMAT)
        .put("next", row.next)
        .put("step", row.step)
        .putIfSet("shape", row.shape)
        .bytes();
  }

  @Override
  public List<String> names() {
    return link.call(zk -> Link.children(zk, directory)).stream()
        .map(ZooKeeperCounters::unescape)
        .filter(Objects::nonNull)
        .collect(toList());
  }

  /** Returns null for a znode that no name leads to. */
  private static String unescape(String child) {
    try {
      String name = URLDecoder.decode(child, "UTF-8");
      return Cluster.escape(name).equals(child) ? name : null;
    } catch (UnsupportedEncodingException | IllegalArgumentException e) {
      return null;
    }
  }

  @Override
  public void remove(String name) {
    link.call(zk -> delete(zk, znode(name)));
  }

  static boolean delete(ZooKeeper zk, String path) throws KeeperException, InterruptedException {
    try {
      zk.delete(path, Store.ANY_VERSION);
      return true;
    } catch (NoNodeException e) {
      return false;
    }
  }

  String znode(String name) {
    return directory + "/" + Cluster.escape(name);
  }

  @Override
  public String address() {
    return ensemble.address() + directory.substring(ensemble.chroot.length());
  }

  @Override
  public void close() {}

  @Override
  public String toString() {
    return directory + " on ZooKeeper " + String.join(",", ensemble.servers);
  }
}
