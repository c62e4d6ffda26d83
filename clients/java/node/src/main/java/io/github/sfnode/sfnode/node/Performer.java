package io.github.sfnode.sfnode.node;

import static java.util.concurrent.TimeUnit.DAYS;

import io.github.sfnode.sfnode.SfnodeException;
import io.github.sfnode.sfnode.node.Cluster.NameRecord;
import io.github.sfnode.sfnode.node.Observation.Outcome;
import java.util.stream.Stream;

/** Performs what {@link Protocol} decides, on the thread that has the {@link Driver}. */
final class Performer {
  /** Keeps a watch that fails at once from making a busy loop. */
  private static final long WAKE_PAUSE = 50;

  /** How many members' records a search for life reads. */
  private static final int LIFE_SAMPLE = 8;

  final Report report;

  /** What callers stamp IDs with. It is null until the node has joined. */
  volatile Generator issuing;

  private final Options options;
  private final IdClock clock;
  private final Log log;
  private final Connection connection;
  private final Store store;
  private final Cluster cluster;
  private final Member member;
  private final Protocol protocol;
  private final Object moving = new Object();
  private final long startedAt = System.nanoTime();

  private Action action;
  private Deadline deadline;
  private Settings settings;
  private NameRecord previous = NameRecord.NONE;

  /** The node's claim. */
  private Lease lease;

  /** A second claim: the one that the node is moving to, or has moved from. */
  private Lease spare;

  private long spareUnusedFrom;

  /** Stamps the last claim's IDs once it is confirmed. */
  private Generator generator;

  /** An uptime. */
  private long nextPrune;

  /** A short time for joining shortens the listening. Time spent waiting for ZooKeeper does not. */
  long maxListen;

  Performer(Options options, IdClock clock, Log log, Connection connection, Protocol protocol) {
    this.options = options;
    this.clock = clock;
    this.log = log;
    this.connection = connection;
    this.protocol = protocol;
    store = new Store(connection, options.acl);
    cluster = new Cluster(store, options.ensemble.chroot, options.cluster);
    member = new Member(store, cluster.path, options.name, options.address);
    report = new Report(protocol, log, cluster.namePath(options.name));
  }

  /** The worker ID of the node's claim, or -1. */
  int worker() {
    return lease == null ? -1 : lease.worker;
  }

  void warnAfterJoining() {
    String warning = neighbours(settings).leafWarning(options.ensemble.chroot);
    if (warning != null) {
      log.warn(warning);
    }
    if (options.workers != null && !options.workers.equals(settings.workers)) {
      log.warn(
          "the cluster was resized to "
              + settings.workers
              + ", which the node uses; change its setting of "
              + options.workers
              + " to match");
    }
  }

  private Neighbours neighbours(Settings own) {
    connection.limit(deadline.atMost(Math.min(Neighbours.MAX_TIME, deadline.left() / 2)));
    return new Neighbours(store, cluster.path, own);
  }

  long uptime() {
    return (System.nanoTime() - startedAt) / IdClock.NANOS_PER_MILLI;
  }

  /** Decides nothing. */
  void perform(Action next, Deadline limit, Observation seen) {
    action = next;
    deadline = limit;
    switch (action.phase) {
      case READING:
      case CONFIRMING:
        read(seen);
        break;
      case CREATING:
        seen.outcome = create() ? Outcome.DONE : Outcome.TAKEN;
        break;
      case TIMING:
        seen.storeTime = cluster.storeTime();
        break;
      case LOOKING:
        seen.outcome = findLife() ? Outcome.DONE : Outcome.ABSENT;
        break;
      case LISTENING:
        Driver.pause(Math.min(action.length, maxListen));
        break;
      case CLAIMING:
        claim(seen);
        break;
      case RENEWING:
        renew(seen);
        break;
      case FENCING:
        seen.notBefore = cluster.fence(action.now, action.length);
        log.warn(
            "fenced the cluster; no node may join before "
                + Errors.time(seen.notBefore)
                + ", when the forgotten reservations have ended");
        break;
      case ISSUING:
        issue();
        keepRecords();
        break;
      case RESTING:
        seen.outcome = rest() ? Outcome.WOKEN : Outcome.DONE;
        break;
      case STOPPING:
        seen.unusedFrom = generator == null ? 0 : generator.stop();
        report.reservedUntil = Math.min(protocol.usableUntil, clock.now());
        break;
      case RELEASING:
        release();
        break;
      case ENDED:
        break;
    }
  }

  private void read(Observation seen) {
    Settings stored = cluster.read();
    if (stored == null || (lease != null && settings.supersedes(stored))) {
      seen.outcome = Outcome.ABSENT;
      throw Errors.REFUSED.of(
          "the cluster does not exist: nothing is stored at "
              + cluster.path
              + "; check the address and the cluster name."
              + " For a new cluster run `sfnode cluster init`; for one that ZooKeeper has lost, only `sfnode cluster fence` is safe");
    }
    // A member insists on the settings that it knows, unless they were resized.
    String difference =
        lease == null
            ? stored.differenceFrom(options.layout, options.workers)
            : settings.unexplainedIn(stored);
    if (difference != null) {
      seen.outcome = lease == null ? Outcome.REFUSED : Outcome.DIFFERENT;
      String advice =
          lease == null
              ? "leave the setting out to take the stored one"
              : "it was created anew after this node had joined";
      throw Errors.REFUSED.of(cluster.path + " " + difference + "; " + advice);
    }
    settings = lease == null ? stored : settings.followedBy(stored);
    seen.workers = stored.workers;
    seen.resizedAt = settings.resizedAt;
    seen.notBefore = stored.notBefore;
    seen.tick = stored.layout.unit().toMillis();
    if (!protocol.member()) {
      clock.anchor(); // the wall clock may have been corrected while ZooKeeper was away
      Generator.checkLayout(stored.layout, clock.now());
      previous = cluster.recall(options.name);
      seen.recorded = previous.timestamp;
    }
  }

  private boolean create() {
    if (lease != null) {
      return cluster.putBack(settings.fencedUntil(action.until));
    }
    Settings wanted = options.newCluster();
    boolean created = cluster.create(wanted);
    if (created) {
      log.warn(neighbours(wanted).warning(options.ensemble.chroot));
    }
    return created;
  }

  /** Reads a few members' records, and the one that a restarted node has just released. */
  private boolean findLife() {
    Span fresh = new Span(action.from, action.until);
    return Stream.concat(
            member.liveWorkers(settings.workers, true).stream().limit(LIFE_SAMPLE),
            previous.timestamp == 0 ? Stream.empty() : Stream.of(previous.worker))
        .anyMatch(worker -> cluster.markedAlive(worker, fresh));
  }

  private void claim(Observation seen) {
    member.prepareClaim();
    Applicant applicant = new Applicant(cluster, settings.workers, member, action);
    Lease claimed =
        options.pinned == null ? applicant.acquire() : applicant.acquirePinned(options.pinned);
    member.claimed(claimed.worker, settings.workers);
    seen.span = claimed.span();
    seen.worker = claimed.worker;
    if (protocol.held()) {
      spare = claimed;
      spareUnusedFrom = 0;
    } else {
      use(claimed, seen.span.from);
    }
  }

  private void use(Lease claimed, long from) {
    generator = new Generator(settings.layout, claimed.worker, from, member.draw());
    lease = claimed;
  }

  /**
   * Changes to the spare claim. A caller who finds the old generator stopped waits in {@link
   * #settled}.
   */
  private void move() {
    Lease former = lease;
    synchronized (moving) {
      long unusedFrom = generator.stop();
      use(spare, Math.max(action.from, unusedFrom));
      spare = former;
      spareUnusedFrom = unusedFrom;
      action.move = false; // in case this action is performed again
      generator.extend(action.until);
      issuing = generator;
    }
    log.info(
        "moved from worker ID "
            + former.worker
            + " to "
            + lease.worker
            + ", in the cluster's new range "
            + settings.workers);
  }

  /** Returns what callers stamp IDs with, once no move is under way. */
  Generator settled() {
    synchronized (moving) {
      return issuing;
    }
  }

  /** Must come only after a move was made or called off. */
  private void releaseSpare() {
    if (spare != null) {
      spare.release(spareUnusedFrom);
      spare = null;
    }
  }

  private void renew(Observation seen) {
    try {
      seen.outcome = lease.renew(action.until, action.alive) ? Outcome.REPAIRED : Outcome.DONE;
      seen.span = lease.span();
    } catch (Lease.Taken taken) {
      seen.outcome = Outcome.TAKEN;
      seen.span = taken.record.span();
      throw Errors.WORKER_TAKEN.of(
          "node " + Json.quote(taken.record.name) + " has taken worker ID " + lease.worker, taken);
    }
  }

  /** Raises the bound first and moves the clock after, so that a forward step costs no error. */
  private void issue() {
    if (action.move) {
      move();
    }
    generator.extend(action.until);
    report.reservedUntil = action.until;
    long step = action.length;
    action.length = 0; // in case this action is performed again
    if (step > 0) {
      clock.jump(step);
      log.info("followed a forward step of the wall clock by " + step + " ms");
    }
    if (!generator.equals(issuing)) {
      issuing = generator;
      // Staggers the nodes of a cluster, each of which reads every name record.
      nextPrune = Math.max(nextPrune, 60_000 + lease.worker % 1024 * 3000L);
      log.info(
          "claimed worker ID " + lease.worker + ", reserved until " + Errors.time(action.until));
    }
  }

  /** The chores that must never hold up a reservation. */
  private void keepRecords() {
    connection.limit(deadline.atMost(options.rules.heartbeat()));
    chore(() -> cluster.remember(options.name, clock.now(), lease.worker));
    chore(() -> member.hold(lease.worker, settings.workers));
    chore(this::releaseSpare);
    if (uptime() >= nextPrune) {
      nextPrune = uptime() + DAYS.toMillis(1);
      chore(() -> cluster.pruneNames(clock.now()));
    }
  }

  private void chore(Runnable work) {
    try {
      work.run();
    } catch (SfnodeException e) {
      if (!Thread.currentThread().isInterrupted()) {
        log.warn("could not update the node's records; issuing is not affected: " + e.getMessage());
      }
    }
  }

  private boolean rest() {
    Deadline end = deadline.atMost(action.length);
    connection.limit(end);
    boolean woken = action.watch && connection.watch(cluster.workerPath(lease.worker));
    Driver.pause(woken ? Math.min(WAKE_PAUSE, end.left()) : end.left());
    return woken;
  }

  private void release() {
    if (issuing != null) {
      chore(
          () ->
              cluster.remember(
                  options.name, Math.max(clock.now(), action.from - 1), issuing.worker));
    }
    if (protocol.held()) {
      lease.release(action.from);
    }
    releaseSpare();
    member.unlist();
  }
}
