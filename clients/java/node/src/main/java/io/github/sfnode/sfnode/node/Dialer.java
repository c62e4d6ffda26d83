package io.github.sfnode.sfnode.node;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import io.github.sfnode.sfnode.SfnodeException;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Gets a session from whichever server answers first. A silent try must hold up nothing: a running
 * node has only 4 s to set a fence, and a starting server accepts connections that it never
 * answers.
 */
final class Dialer {
  /** How long a try gets before the next starts beside it. */
  private static final long HEAD_START = 200;

  /** The same for the first session, which has classes to load and no fence to set. */
  private static final long FIRST_HEAD_START = 1000;

  private final Ensemble ensemble;
  private final ExecutorService threads;

  /** The one that was tried last, or that answered, comes first. */
  private final List<Endpoint> servers = new ArrayList<>();

  private final Semaphore settled = new Semaphore(0);

  /** Oldest first. They outlast a call, so that a slow login gets through in the end. */
  private final List<Session> tries = new ArrayList<>();

  private final Map<String, SfnodeException> failures = new TreeMap<>();
  private long headStart = FIRST_HEAD_START;

  Dialer(Ensemble ensemble, ExecutorService threads) {
    this.ensemble = ensemble;
    this.threads = threads;
    int first = ThreadLocalRandom.current().nextInt(1 << 16);
    ensemble.servers.forEach(server -> servers.add(new Endpoint(server, first)));
    Collections.shuffle(servers);
  }

  Session dial(Deadline deadline) throws InterruptedException {
    Deadline giveUp = deadline.atMost(Session.CONNECT_TIMEOUT + headStart * servers.size());
    failures.clear();
    Session winner = await(0);
    while (winner == null && !giveUp.passed()) {
      Deadline nextPass = giveUp.atMost(headStart);
      for (int i = 0; winner == null && i < servers.size() && !giveUp.passed(); i++) {
        Collections.rotate(servers, -1);
        start(servers.get(0));
        winner = await(Math.min(headStart, giveUp.left()));
        addAddresses();
      }
      if (tries.isEmpty()) {
        break;
      }
      winner = winner != null ? winner : await(nextPass.left());
    }
    if (winner == null) {
      throw explain();
    }
    headStart = HEAD_START;
    Collections.rotate(servers, -servers.indexOf(winner.endpoint)); // so that a bad one comes last
    tries.remove(winner);
    endAll();
    tries.add(winner);
    return winner;
  }

  /** Gives each address that a try has found a place of its own. */
  private void addAddresses() {
    for (Endpoint known : new ArrayList<>(servers)) {
      List<Endpoint> same =
          servers.stream().filter(other -> other.server.equals(known.server)).collect(toList());
      int last = same.stream().mapToInt(other -> other.number).max().getAsInt();
      for (int added = 1; same.size() + added <= known.addresses; added++) {
        servers.add(1, new Endpoint(known.server, last + added));
      }
    }
  }

  /** A server has two tries at most, so threads cannot pile up. Only the newer one times out. */
  private void start(Endpoint server) {
    List<Session> underWay =
        tries.stream().filter(other -> other.endpoint.equals(server)).collect(toList());
    if (underWay.size() < 2) {
      tries.add(Session.open(server, ensemble, threads, settled::release));
    } else if (underWay.get(1).overdue()) {
      underWay.get(1).end();
    }
  }

  /** Waits until a try succeeds or fails. Returns an open session, or null. */
  private Session await(long millis) throws InterruptedException {
    settled.tryAcquire(millis, MILLISECONDS);
    settled.drainPermits();
    for (Session session : new ArrayList<>(tries)) {
      if (session.opening()) {
        continue;
      }
      if (session.alive()) {
        return session;
      }
      tries.remove(session);
      if (session.failure != null) {
        // What one address of a name has answered says more than that another is closed.
        failures.merge(
            session.server,
            session.failure,
            (earlier, later) -> later.getCause() instanceof SocketException ? earlier : later);
      }
    }
    return null;
  }

  private SfnodeException explain() {
    ensemble.servers.forEach(server -> failures.putIfAbsent(server, Session.silence(server)));
    return failures.values().stream()
        .filter(Errors.REFUSED::matches)
        .findFirst()
        .orElse(Errors.UNAVAILABLE.of(summarize(failures)));
  }

  /** Says each cause once, after the servers that it holds for. */
  static String summarize(Map<String, SfnodeException> failures) {
    Map<String, StringJoiner> serversOf = new LinkedHashMap<>();
    failures.forEach(
        (server, failure) -> {
          String cause = failure.getMessage().substring(Session.at(server).length());
          serversOf.computeIfAbsent(cause, unused -> new StringJoiner(",")).add(server);
        });
    return serversOf.entrySet().stream()
        .map(group -> Session.at(group.getValue().toString()) + group.getKey())
        .collect(joining("; "));
  }

  void endAll() {
    tries.forEach(Session::end);
  }
}
