package io.github.sfnode.sfnode.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.sfnode.sfnode.SfnodeException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.nio.channels.SocketChannel;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooKeeper;

/**
 * One ZooKeeper session on one connection to one server. It has a thread of its own, since opening
 * and closing a client can block on DNS, Kerberos, a frozen server or the logger.
 */
final class Session {
  static final int CONNECT_TIMEOUT = 3000;

  /** SESSIONCLOSEDREQUIRESASLAUTH, which older clients have no name for. */
  private static final int SASL_REQUIRED = -124;

  final Endpoint endpoint;
  final String server;
  private final Ensemble ensemble;
  private final Runnable onSettled;
  private final Deadline due = Deadline.in(CONNECT_TIMEOUT);
  private final CountDownLatch ended = new CountDownLatch(1);
  private Future<?> life;
  private volatile boolean begun;

  /** Null until the session is open. */
  volatile ZooKeeper zk;

  /** Null unless opening has failed. */
  volatile SfnodeException failure;

  private Session(Endpoint endpoint, Ensemble ensemble, Runnable onSettled) {
    this.endpoint = endpoint;
    server = endpoint.server;
    this.ensemble = ensemble;
    this.onSettled = onSettled;
  }

  static Session open(
      Endpoint endpoint, Ensemble ensemble, ExecutorService threads, Runnable onSettled) {
    Session session = new Session(endpoint, ensemble, onSettled);
    session.life = threads.submit(session::live);
    return session;
  }

  boolean opening() {
    return zk == null && failure == null && (begun || !life.isCancelled());
  }

  boolean overdue() {
    return due.passed();
  }

  boolean alive() {
    return zk != null && ended.getCount() > 0;
  }

  /** Returns at once. */
  void end() {
    ended.countDown();
    if (opening()) {
      life.cancel(true);
    }
  }

  private void live() {
    begun = true;
    ZooKeeper client = null;
    try {
      InetSocketAddress address = endpoint.resolve();
      knock(address);
      client = BundledClient.open(server, address, ensemble.sessionTimeout, this::onEvent);
      if (ensemble.digest != null) {
        client.addAuthInfo("digest", ensemble.digest.getBytes(UTF_8));
      }
      greet(client);
      zk = client;
      onSettled.run();
      ended.await();
    } catch (IOException | KeeperException | InterruptedException | RuntimeException | Error e) {
      failure = e instanceof InterruptedException ? silence(server) : explain(e);
      onSettled.run();
    } finally {
      close(client);
    }
  }

  /** Spares the log a client's stack trace, and the KDC a login, while the server is down. */
  private static void knock(InetSocketAddress address) throws IOException {
    try (SocketChannel channel = SocketChannel.open()) {
      channel.socket().connect(address, CONNECT_TIMEOUT);
    }
  }

  /** A request tells how the handshake and SASL ended. No event comes if the first try fails. */
  private static void greet(ZooKeeper client) throws KeeperException, InterruptedException {
    try {
      client.exists("/", false);
    } catch (KeeperException.NoAuthException expected) {
      // That is an answer too.
    }
  }

  private void onEvent(WatchedEvent event) {
    if (event.getState() == KeeperState.Disconnected || event.getState() == KeeperState.Expired) {
      ended.countDown();
    }
  }

  private static void close(ZooKeeper client) {
    try {
      if (client != null) {
        client.close();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** The start of every message about a server. */
  static String at(String server) {
    return "ZooKeeper at " + server + " ";
  }

  static SfnodeException silence(String server) {
    return Errors.UNAVAILABLE.of(
        at(server) + "did not answer in time; if it is up, see the ZooKeeper client's log");
  }

  /** Adds the likely cause to what the client threw, and ends the session if it is broken. */
  SfnodeException explain(Throwable thrown) {
    String at = at(server);
    if (thrown instanceof KeeperException.NoAuthException
        || thrown instanceof KeeperException.InvalidACLException) {
      return Errors.REFUSED.of(
          at + "denies access; check the credentials and the ACL: " + thrown.getMessage(), thrown);
    }
    if (thrown instanceof KeeperException.NoNodeException
        || thrown instanceof KeeperException.NodeExistsException) {
      return Errors.UNAVAILABLE.of(at + "changed meanwhile: " + thrown.getMessage(), thrown);
    }
    ended.countDown();
    int code = thrown instanceof KeeperException ? ((KeeperException) thrown).code().intValue() : 0;
    if (thrown instanceof KeeperException.AuthFailedException || code == SASL_REQUIRED) {
      return Errors.REFUSED.of(
          at + "demands SASL, or refused the login; check this JVM's JAAS settings", thrown);
    }
    if (thrown instanceof KeeperException.ConnectionLossException && zk == null) {
      return Errors.UNAVAILABLE.of(
          at
              + "closed the connection at once: the ensemble has no quorum, this host has reached"
              + " maxClientCnxns, or the TLS or SASL settings do not match",
          thrown);
    }
    if (thrown instanceof KeeperException.DataInconsistencyException) {
      return Errors.UNAVAILABLE.of(
          at
              + "holds other data than its leader; run `sfnode doctor` with all servers to find the odd one",
          thrown);
    }
    if (thrown instanceof UnknownHostException) {
      return Errors.UNAVAILABLE.of(at + "cannot be reached: unknown host name", thrown);
    }
    if (thrown instanceof SocketException || thrown instanceof SocketTimeoutException) {
      return Errors.UNAVAILABLE.of(at + "cannot be reached: " + thrown.getMessage(), thrown);
    }
    return Errors.UNAVAILABLE.of(at + "failed: " + thrown, thrown);
  }
}
