package io.github.sfnode.sfnode.node;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.sfnode.sfnode.SfnodeException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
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

  /** How long a server gets before the next is tried as well. */
  private static final long HEAD_START = 100;

  /** The same for the first session, which has classes to load and no fence to set. */
  private static final long FIRST_HEAD_START = 1000;

  /** Requests on one session. They may run on after a timeout, so they only return results. */
  interface Requests<T> {
    T send(ZooKeeper zk) throws KeeperException, InterruptedException;
  }

  private final Ensemble ensemble;
  private final List<String> servers;
  private final ExecutorService threads = Executors.newCachedThreadPool(Threads.named("zookeeper"));

  /** The last try of each server. One that is stuck bars another, so threads cannot pile up. */
  private final Map<String, Session> tries = new HashMap<>();

  private final Semaphore settled = new Semaphore(0);
  private volatile Session session;
  private Deadline deadline;
  private String watchedPath;
  private CountDownLatch alarm = new CountDownLatch(1);

  Connection(Ensemble ensemble) {
    this.ensemble = ensemble;
    servers = new ArrayList<>(ensemble.servers);
    Collections.shuffle(servers);
  }

  /** Bounds the calls that follow. */
  void limit(Deadline deadline) {
    this.deadline = deadline;
  }

  /** Is safe on any thread. */
  boolean connected() {
    Session current = session;
    return current != null && current.alive();
  }

  <T> T call(Requests<T> requests) {
    Future<T> reply = null;
    long patience = 0;
    try {
      if (!connected()) {
        session = connect();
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
      throw Errors.UNAVAILABLE.of("ZooKeeper at " + session.server + " did not answer in time", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Errors.UNAVAILABLE.of("interrupted while waiting for ZooKeeper", e);
    } finally {
      if (reply != null) {
        reply.cancel(true);
      }
    }
  }

  /** Tries the servers side by side, so that a silent one does not hold up the others. */
  private Session connect() throws InterruptedException {
    alarm.countDown();
    long headStart = session == null ? FIRST_HEAD_START : HEAD_START;
    Deadline giveUp = deadline.atMost(Session.CONNECT_TIMEOUT + headStart * servers.size());
    do {
      for (int i = 0; i < servers.size() && !giveUp.passed(); i++) {
        Collections.rotate(servers, -1);
        settled.drainPermits();
        Session last = tries.get(servers.get(0));
        if (last != null && last.overdue()) {
          last.end();
        } else if (last == null || !(last.opening() || last.alive())) {
          tries.put(
              servers.get(0), Session.open(servers.get(0), ensemble, threads, settled::release));
        }
        if (tries.values().stream().noneMatch(Session::alive)) {
          settled.tryAcquire(Math.min(headStart, giveUp.left()), MILLISECONDS);
        }
        Session winner = tries.values().stream().filter(Session::alive).findAny().orElse(null);
        if (winner != null) {
          tries.values().stream().filter(other -> !other.equals(winner)).forEach(Session::end);
          return winner;
        }
      }
    } while (!giveUp.passed() && tries.values().stream().anyMatch(Session::opening));
    throw explainNoSession();
  }

  private SfnodeException explainNoSession() {
    StringJoiner failures = new StringJoiner("; ");
    for (String server : ensemble.servers) {
      SfnodeException failure = tries.containsKey(server) ? tries.get(server).failure : null;
      if (failure != null && Errors.REFUSED.matches(failure)) {
        return failure;
      }
      failures.add(
          failure == null
              ? "ZooKeeper at " + server + " gave no session in time"
              : failure.getMessage());
    }
    return Errors.UNAVAILABLE.of(failures.toString());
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
    tries.values().forEach(Session::end);
    Threads.stop(threads);
  }
}
