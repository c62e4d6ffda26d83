package io.github.sfnode.sfnode.node;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.sfnode.sfnode.SfnodeException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;

/**
 * A series of sessions with one ensemble, for one thread at a time, with a deadline on every call.
 *
 * <p>When a connection breaks, the next call opens a new session. The client's own reconnection
 * sleeps for up to 2 s, and never succeeds against a server that came back empty or restored.
 */
final class Connection {
  /** How long a server may take over one call before its session is dropped. */
  private static final long CALL_TIMEOUT = 5000;

  /** Requests on one session. They may run on after a timeout, so they only return results. */
  interface Requests<T> {
    T send(ZooKeeper zk) throws KeeperException, InterruptedException;
  }

  /** Requests that nobody waits for. */
  interface Errand {
    void run() throws KeeperException, InterruptedException;
  }

  private final ExecutorService threads = Executors.newCachedThreadPool(Threads.named("zookeeper"));
  private final Dialer dialer;
  private volatile Session session;
  private Deadline deadline;
  private String watchedPath;
  private CountDownLatch alarm = new CountDownLatch(1);

  Connection(Ensemble ensemble) {
    dialer = new Dialer(ensemble, threads);
  }

  /** Bounds the calls that follow. */
  void limit(Deadline deadline) {
    this.deadline = deadline;
  }

  /** Is safe on any thread. */
  boolean connected() {
    return session() != null;
  }

  /** Returns the open session, or null. It is safe on any thread, and opens none. */
  Session session() {
    Session current = session;
    return current != null && current.alive() ? current : null;
  }

  <T> T call(Requests<T> requests) {
    Future<T> reply = null;
    long patience = 0;
    try {
      if (!connected()) {
        alarm.countDown();
        session = dialer.dial(deadline);
      }
      ZooKeeper zk = session.zk;
      patience = Math.min(CALL_TIMEOUT, deadline.left());
      if (patience == 0) {
        throw new TimeoutException();
      }
      reply = threads.submit(() -> requests.send(zk));
      return reply.get(patience, MILLISECONDS);
    } catch (ExecutionException e) {
      throw session.explain(e.getCause());
    } catch (TimeoutException e) {
      if (patience == CALL_TIMEOUT) {
        session.end();
      }
      throw Session.silence(session.server);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Errors.UNAVAILABLE.of("interrupted while waiting for ZooKeeper", e);
    } finally {
      if (reply != null) {
        reply.cancel(true);
      }
    }
  }

  void inBackground(Errand errand) {
    threads.execute(
        () -> {
          try {
            errand.run();
          } catch (KeeperException | InterruptedException expected) {
            // The next call meets the same failure.
          }
        });
  }

  /** Returns true as soon as the znode or the session may be gone, and false at the deadline. */
  boolean watch(String path) {
    if (!path.equals(watchedPath)) {
      CountDownLatch fresh = new CountDownLatch(1);
      try {
        // A watch on the children fires when the znode goes, and not when it is written.
        call(zk -> zk.getChildren(path, event -> fresh.countDown()));
      } catch (SfnodeException e) {
        return !deadline.passed();
      }
      watchedPath = path;
      alarm = fresh;
    }
    try {
      if (connected() && !alarm.await(deadline.left(), MILLISECONDS)) {
        return false;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    watchedPath = null;
    return true;
  }

  void close() {
    dialer.endAll();
    Threads.stop(threads);
  }
}
