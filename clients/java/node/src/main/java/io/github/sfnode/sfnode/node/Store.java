package io.github.sfnode.sfnode.node;

import io.github.sfnode.sfnode.SfnodeException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.apache.zookeeper.AsyncCallback.StringCallback;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.BadVersionException;
import org.apache.zookeeper.KeeperException.InvalidACLException;
import org.apache.zookeeper.KeeperException.NoAuthException;
import org.apache.zookeeper.KeeperException.NoNodeException;
import org.apache.zookeeper.KeeperException.NodeExistsException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;

/** Znodes as versioned records. Reads may be stale, and a write that throws may have happened. */
final class Store {
  static final int ANY_VERSION = -1;

  private static final StringCallback UNHEARD = (code, path, context, name) -> {};

  /** A znode at one version. */
  static final class Entry {
    private final String path;
    final byte[] data;

    /** Null if the znode is absent. */
    final Stat stat;

    private final ZooKeeper readIn;

    private Entry(ZooKeeper readIn, String path, byte[] data, Stat stat) {
      this.readIn = readIn;
      this.path = path;
      this.data = data;
      this.stat = stat;
    }

    static Entry read(ZooKeeper zk, String path) throws KeeperException, InterruptedException {
      Stat stat = new Stat();
      try {
        return new Entry(zk, path, zk.getData(path, false, stat), stat);
      } catch (NoNodeException e) {
        return new Entry(zk, path, null, null);
      }
    }

    /** The server of another session may have had other data at the same version. */
    boolean isFrom(ZooKeeper session) {
      return session == readIn;
    }

    <T> T decode(Function<Json, T> decoder, T absent) {
      try {
        return stat == null ? absent : decoder.apply(Json.parse(data));
      } catch (IllegalArgumentException e) {
        throw Errors.REFUSED.of("cannot use " + path + ": " + e.getMessage(), e);
      }
    }
  }

  private final Connection connection;
  private final Acls acls;
  private final Seal seal;

  Store(Connection connection, Acls acls, Seal seal) {
    this.connection = connection;
    this.acls = acls;
    this.seal = seal;
  }

  Entry get(String path) {
    return connection.call(zk -> Entry.read(zk, path));
  }

  /** Returns false if the znode, or the session, has changed since it was read. */
  boolean swap(Entry read, Json value) {
    Connection.Requests<String> write =
        zk ->
            read.stat == null
                ? inDirectory(zk, parent(read.path), same -> create(same, read.path, value.bytes()))
                : setAt(zk, read.path, value.bytes(), read.stat.getVersion());
    return connection.call(
        zk -> read.isFrom(zk) && unlessConflict(zk, read.path, read.stat, write));
  }

  /** Once in 2^32 writes the version is -1, which matches anything, so the next one is checked. */
  String setAt(ZooKeeper zk, String path, byte[] data, int version)
      throws KeeperException, InterruptedException {
    seal.vouch(zk);
    if (version == ANY_VERSION) {
      zk.multi(Arrays.asList(Op.setData(path, data, version), Op.check(path, 0)));
    } else {
      zk.setData(path, data, version);
    }
    return path;
  }

  static SfnodeException contended(String path) {
    return Errors.UNAVAILABLE.of(path + " keeps being changed by another writer");
  }

  void delete(Entry read) {
    delete(read.path, read.stat.getVersion());
  }

  /** Does nothing if the znode is gone or has another version. */
  void delete(String path, int version) {
    connection.call(
        zk -> {
          try {
            zk.delete(path, version);
          } catch (BadVersionException | NoNodeException expected) {
            // Another writer was first.
          }
          return null;
        });
  }

  /** An absent directory is empty, and leaves {@code stat} as it is. */
  List<String> children(String directory, Stat stat) {
    return connection.call(
        zk -> {
          try {
            return zk.getChildren(directory, false, stat);
          } catch (NoNodeException e) {
            return new ArrayList<>();
          }
        });
  }

  List<String> children(String directory) {
    return children(directory, new Stat());
  }

  /** Returns the path of the new znode, which lives as long as the session. */
  String createEphemeral(String path, Json value, CreateMode mode) {
    Connection.Requests<String> create =
        zk -> {
          acls.warnIfOpen(zk, parent(path));
          try {
            String created = zk.create(path, value.bytes(), acls.own, mode);
            acls.learnFrom(zk, created);
            return created;
          } catch (InvalidACLException e) {
            // The JVM has a JAAS login, but the server has no SASL.
            return zk.create(path, value.bytes(), Acls.OPEN, mode);
          }
        };
    return connection.call(zk -> inDirectory(zk, parent(path), create));
  }

  boolean ownsEphemeral(String path) {
    return connection.call(
        zk -> {
          Stat stat = zk.exists(path, false);
          return stat != null && stat.getEphemeralOwner() == zk.getSessionId();
        });
  }

  /** Creates and deletes a child so many times, in one request. Only that moves a sequence on. */
  void churn(String child, int count) {
    List<Op> ops = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      ops.addAll(creation(child, null, Acls.OPEN));
      ops.add(Op.delete(child, ANY_VERSION));
    }
    connection.call(zk -> inDirectory(zk, parent(child), same -> same.multi(ops)));
  }

  /** Returns the leader's wall clock, as stamped on a write that stores nothing. */
  long touch(String directory) {
    return connection.call(
        zk -> {
          // A node asks for the time before it sets a fence, and at each heartbeat behind one.
          connection.inBackground(() -> seal.vouch(zk, true));
          return inDirectory(zk, directory, same -> same.setData(directory, null, ANY_VERSION))
              .getMtime();
        });
  }

  /** Returns false if the cluster exists. */
  boolean createCluster(String path, Json settings) {
    Connection.Requests<?> create =
        zk -> {
          List<ACL> acl = acls.first(zk, parent(path));
          List<Op> ops = new ArrayList<>(creation(path, settings.bytes(), acl));
          ops.addAll(seal.first(acl));
          for (String directory : Arrays.asList("/members", "/workers", "/nodes")) {
            ops.addAll(creation(path + directory, null, acl));
          }
          // Sent without waiting, so that a wiped cluster is back after one round trip.
          for (int end = path.indexOf('/', 1); end > 0; end = path.indexOf('/', end + 1)) {
            zk.create(path.substring(0, end), null, acl, CreateMode.PERSISTENT, UNHEARD, null);
          }
          try {
            return zk.multi(ops);
          } catch (NoNodeException e) {
            ensurePath(zk, parent(path), acl); // says why
            return zk.multi(ops);
          }
        };
    return connection.call(zk -> unlessConflict(zk, path, null, create));
  }

  /** Sets the data once more, because a server that kept a lost znode ignores the create. */
  private static List<Op> creation(String path, byte[] data, List<ACL> acl) {
    Op create = Op.create(path, data, acl, CreateMode.PERSISTENT);
    return data == null
        ? Collections.singletonList(create)
        : Arrays.asList(create, Op.setData(path, data, ANY_VERSION));
  }

  /** Creates a lasting znode within a cluster. */
  String create(ZooKeeper zk, String path, byte[] data)
      throws KeeperException, InterruptedException {
    seal.vouch(zk);
    List<ACL> acl = acls.below(zk, parent(path));
    zk.multi(creation(path, data, acl));
    // `sfnode cluster acl` changes a parent and then lists its children. So either it sees this
    // znode, or this read, which follows a write, sees its change.
    List<ACL> latest = acls.inherited(zk, parent(path));
    try {
      if (latest != null && !latest.equals(acl)) {
        zk.setACL(path, latest, 0);
      }
    } catch (BadVersionException | NoAuthException expected) {
      // The command was first.
    }
    return path;
  }

  /** Never creates the cluster's own znode, which must not exist without its data. */
  <T> T inDirectory(ZooKeeper zk, String directory, Connection.Requests<T> write)
      throws KeeperException, InterruptedException {
    try {
      return write.send(zk);
    } catch (NoNodeException e) {
      unlessExists(zk, same -> create(same, directory, null));
      return write.send(zk);
    }
  }

  /** Asks for no right to write on ancestors that exist. */
  private void ensurePath(ZooKeeper zk, String path, List<ACL> acl)
      throws KeeperException, InterruptedException {
    if (!path.isEmpty() && zk.exists(path, false) == null) {
      ensurePath(zk, parent(path), acl);
      unlessExists(zk, same -> same.create(path, null, acl, CreateMode.PERSISTENT));
    }
  }

  private static void unlessExists(ZooKeeper zk, Connection.Requests<String> create)
      throws KeeperException, InterruptedException {
    try {
      create.send(zk);
    } catch (NodeExistsException expected) {
      // Another node was first.
    }
  }

  /**
   * The leader judges a write, and this session's server answers the read after it. If that read
   * still shows what the leader has just denied, the server holds another tree.
   *
   * @param tried is null if the write creates the znode
   */
  private static boolean unlessConflict(
      ZooKeeper zk, String path, Stat tried, Connection.Requests<?> write)
      throws KeeperException, InterruptedException {
    try {
      write.send(zk);
      return true;
    } catch (BadVersionException | NodeExistsException | NoNodeException e) {
      Stat found = zk.exists(path, false);
      if (tried == null
          ? found == null && e instanceof NodeExistsException
          : found != null && found.getMzxid() == tried.getMzxid()) {
        throw new KeeperException.DataInconsistencyException();
      }
      return false;
    }
  }

  static String parent(String path) {
    return path.substring(0, path.lastIndexOf('/'));
  }
}
