package io.github.sfnode.sfnode.node;

import static java.util.concurrent.TimeUnit.DAYS;

import io.github.sfnode.sfnode.SfnodeException;
import io.github.sfnode.sfnode.node.Cluster.NameRecord;
import io.github.sfnode.sfnode.node.Journal.Purpose;
import io.github.sfnode.sfnode.node.Observation.Outcome;
import java.util.stream.Stream;

/** Performs what {@link Protocol} decides, on the thread that has the {@link Driver}. */
final class Performer {
  /** Keeps a watch that fails at once from making a busy loop. */
  private static final long WAKE_PAUSE = 50;

  /** How many members' records a search for life reads. */
  private static final int LIFE_SAMPLE = 8;

  final Protocol protocol;
  final Report report;
  final NodeJournal journal;

  /** What callers stamp IDs with. It is null until the node has joined. */
  volatile Generator issuing;

  private final Options options;
  private final IdClock clock;
  private final Log log;
  private final Connection connection;
  private final Store store;
  private final Cluster cluster;
  private final ClusterAcl acl;
  private final Member member;
  private final Object moving = new Object();
  private final long startedAt = System.nanoTime();

  private Action action;
  private Deadline deadline;
  private Deadline searchEnd;

  /** As last read or as remembered, or null. */
  private Settings settings;

  private NameRecord previous = NameRecord.NONE;

  /** The journal's worker record after a repair, or null. */
  private WorkerRecord mended;

  /** The node's claim. */
  private Lease lease;

  /** A second claim: the one that the node is moving to, or has moved from. */
  private Lease spare;

  private long spareUnusedFrom;

  /** Stamps the last claim's IDs once it is confirmed. */
  private Generator generator;

  /** Where the generator starts. */
  long floor;

  /** Set from a failed chore to the next good one. */
  private boolean recordsOwed;

  /** An uptime. */
  private long nextPrune;

  Performer(Options options, IdClock clock, Log log, Connection connection) {
    this.options = options;
    this.clock = clock;
    this.log = log;
    this.connection = connection;
    store = new Store(connection, options.acl, options.seal);
    cluster = new Cluster(store, options.ensemble.chroot, options.cluster);
    acl = new ClusterAcl(connection, options.acl, cluster.path);
    member = new Member(store, cluster.path, options.name, options.address);
    journal = new NodeJournal(options, clock, log);
    settings = journal.settings();
    Past past = journal.past();
    protocol = new Protocol(options.rules, past);
    report = new Report(protocol, log, cluster.namePath(options.name));
    if (protocol.heir) {
      inherit(past);
    }
  }

  private void inherit(Past past) {
    clock.jump(-Math.max(0, past.wall - past.line));
    WorkerRecord record = journal.last.record.copy();
    record.address = options.address;
    record.placement = options.pinned == null ? "any" : "pinned";
    member.inherit(record.token);
    use(cluster.lease(past.worker, record), protocol.floor);
    log.info(
        String.format(
            "took over worker ID %s from the journal, reserved until %s",
            past.worker, Errors.time(record.until)));
    note(Purpose.HAND_OVER);
  }

  private void note(Purpose purpose) {
    journal.note(settings, lease, protocol.renewedAt, floor, purpose);
  }

  /** The worker ID of the node's claim, or -1. */
  int worker() {
    return lease == null ? -1 : lease.worker;
  }

  void warnAfterJoining() {
    String leaf = report.cause == null ? neighbours(settings).leafTrees() : null;
    if (leaf != null) {
      log.warn(
          "Leaf has handed out worker IDs of this cluster, so both can issue the same IDs: "
              + leaf
              + "; move to a range above Leaf's or, if Leaf is gone for good, delete its tree");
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
    searchEnd = deadline.atMost(Math.min(Neighbours.MAX_TIME, deadline.left() / 2));
    connection.limit(searchEnd);
    return new Neighbours(store, options.ensemble.chroot, cluster.path, own.workers);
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
        create(seen);
        break;
      case TIMING:
        seen.storeTime = cluster.storeTime();
        break;
      case MENDING:
        seen.outcome = mend(journal.last) ? Outcome.REPAIRED : Outcome.DONE;
        break;
      case LOOKING:
        seen.outcome = findLife() ? Outcome.DONE : Outcome.ABSENT;
        break;
      case LISTENING:
        Driver.pause(action.length);
        break;
      case CLAIMING:
        claim(seen);
        break;
      case RENEWING:
        renew(seen);
        break;
      case FENCING:
        seen.notBefore = learnOfResize(cluster.fence(action.until)).notBefore;
        log.warn(
            "fenced the cluster; no node may join before "
                + Errors.time(seen.notBefore)
                + ", when the forgotten reservations have ended");
        break;
      case REPORTING:
        reportLoss();
        break;
      case ISSUING:
        issue();
        if (action.reason == null) {
          keepRecords();
        }
        break;
      case RESTING:
        seen.outcome = rest() ? Outcome.WOKEN : Outcome.DONE;
        break;
      case STOPPING:
        seen.unusedFrom = generator == null ? 0 : generator.stop();
        report.reservedUntil = Math.min(protocol.usableUntil, clock.now());
        if (!protocol.closing) {
          journal.withdraw(); // or else an heir finds out what this node has
        }
        break;
      case RELEASING:
        if (!action.keep) {
          release();
        }
        break;
      case ENDED:
        break;
    }
  }

  private void read(Observation seen) {
    Settings stored = cluster.read(acl);
    if (stored == null) {
      seen.outcome = Outcome.ABSENT;
      throw Errors.REFUSED.of(
          "the cluster does not exist: nothing is stored at "
              + cluster.path
              + "; check the address and the cluster name."
              + " For a new cluster run `sfnode cluster init`; for one that ZooKeeper has lost, only `sfnode cluster fence` is safe");
    }
    seen.outcome = settings == null ? Outcome.DONE : settings.judge(stored);
    if (seen.outcome == Outcome.DIFFERENT) {
      throw Errors.REFUSED.of(
          String.format(
              "%s was created anew, and no longer has the layout %s and the worker IDs %s that this"
                  + " node remembers; to accept the new ones, start it with them as settings",
              cluster.path, settings.layout, settings.workers));
    }
    if (seen.outcome == Outcome.OLDER) {
      return;
    }
    settings = stored;
    seen.workers = stored.workers;
    seen.resizedAt = stored.resizedAt;
    seen.notBefore = stored.notBefore;
    seen.tick = stored.layout.unit().toMillis();
    if (!protocol.member()) {
      String difference = stored.differenceFrom(options.layout, options.workers);
      if (difference != null) {
        throw Errors.REFUSED.of(
            cluster.path + " " + difference + "; leave the setting out to take the stored one");
      }
      clock.anchor(); // the wall clock may have been corrected while ZooKeeper was away
      Generator.checkLayout(stored.layout, clock.now());
      previous = cluster.recall(options.name);
      seen.recorded = previous.timestamp;
    }
  }

  /** Keeps a later range that the node meets on its way to a write, so as to put that one back. */
  private Settings learnOfResize(Settings stored) {
    if (stored.resizedAt > settings.resizedAt && settings.judge(stored) == Outcome.DONE) {
      settings = stored;
    }
    return stored;
  }

  private void create(Observation seen) {
    try {
      boolean written =
          protocol.member() ? cluster.putBack(settings.fencedUntil(action.until)) : createAnew();
      seen.outcome = written ? Outcome.DONE : Outcome.TAKEN;
    } catch (SfnodeException e) {
      if (Errors.REFUSED.matches(e) && protocol.held()) {
        seen.outcome = Outcome.DISOWNED;
      }
      throw e;
    }
  }

  /**
   * Refuses worker IDs that others use, even remembered ones: the cluster may have been deleted on
   * purpose. Returns false if another node was first.
   */
  private boolean createAnew() {
    Settings wanted = settings == null ? options.newCluster() : settings;
    Neighbours search = neighbours(wanted);
    String others = search.all();
    boolean outage =
        search.failure != null && Errors.UNAVAILABLE.matches(search.failure) && !searchEnd.passed();
    connection.limit(deadline);
    if (!options.allowOverlap && others != null) {
      Settings stored = cluster.read(acl);
      if (stored != null && (settings == null || settings.judge(stored) != Outcome.OLDER)) {
        return false;
      }
      String lack =
          stored == null
              ? "there is no cluster at " + cluster.path
              : cluster.path + " lacks the range that this host's journal remembers";
      throw Errors.REFUSED.of(
          String.format(
              "%s, and a new one with the worker IDs %s could issue the same"
                  + " IDs as %s. Correct the address or the cluster name, or choose other worker IDs"
                  + " with workers(first, last). If their IDs never meet, set allowOverlap(true)"
                  + " (in Spring Boot: sfnode.node.workers, sfnode.node.allow-overlap)",
              lack, wanted.workers, others));
    }
    if (!options.allowOverlap && outage) {
      throw search.failure;
    }
    if (settings != null) {
      return cluster.putBack(settings);
    }
    boolean created = cluster.create(wanted);
    if (created) {
      log.warn(
          String.format(
              "created a new cluster at %s with worker IDs %s%s check the address and the cluster name%s",
              cluster.path,
              wanted.workers,
              others == null
                  ? "; if you meant to join one that exists,"
                  : ", which " + others + " use too, so both can issue the same IDs;",
              search.failure == null
                  ? ""
                  : "; the search for others is incomplete: " + search.failure.getMessage()));
    }
    return created;
  }

  /**
   * Puts back a journal's records, if a write proves that they were lost. It keeps that proof
   * through a failure, since another node's claim can soon cover the repair.
   */
  private boolean mend(NodeJournal.Entry last) {
    if (mended == null) {
      Lease known = cluster.lease(last.worker, last.record);
      if (!known.mend()) {
        return false;
      }
      mended = known.own;
    }
    long time = Math.max(last.time, last.floor - 1);
    unlessRefused(
        () -> cluster.remember(last.record.name, time, last.worker), "put back the name record");
    return true;
  }

  /** Tries both, since a node may have the rights for only one. */
  private void reportLoss() {
    int worker = lease == null && journal.last != null ? journal.last.worker : worker();
    unlessRefused(
        () -> acl.restore(journal.acl, cluster.workerPath(worker)),
        "put back the ACL; run `sfnode cluster acl`");
    unlessRefused(
        () -> ZooKeeperCounters.reportLoss(connection, options, action.from, action.now),
        "tell the counters of the loss; run `sfnode cluster fence`");
    if (mended != null && !protocol.member()) {
      journal.noteMended(mended);
    }
  }

  /** Logs a refusal, and passes an outage on. */
  private void unlessRefused(Runnable work, String what) {
    try {
      work.run();
    } catch (SfnodeException e) {
      if (Errors.UNAVAILABLE.matches(e)) {
        throw e;
      }
      log.error("could not " + what + ": " + e.getMessage());
    }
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
        options.pinned == null
            ? applicant.acquire(action.prefer ? journal.last.worker : -1)
            : applicant.acquirePinned(options.pinned);
    member.claimed(claimed.worker, settings.workers);
    seen.span = claimed.own.span();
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
    floor = from;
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
      free(spare, spareUnusedFrom);
      spare = null;
    }
  }

  private void free(Lease held, long unusedFrom) {
    if (!journal.withdraw()) {
      throw Errors.REFUSED.of("the journal may still hand the reservation over");
    }
    held.release(unusedFrom);
  }

  private void renew(Observation seen) {
    try {
      lease.renew(action.until, action.alive);
      seen.outcome = lease.repairing ? Outcome.REPAIRED : Outcome.DONE;
      seen.span = lease.own.span();
    } catch (SfnodeException e) {
      if (lease.repairing && Errors.REFUSED.matches(e)) {
        seen.outcome = Outcome.DISOWNED;
      }
      throw e;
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
    if (step > 0 && journal.withdraw()) {
      clock.jump(step);
      log.info("followed a forward step of the wall clock by " + step + " ms");
    }
    if (action.reason == null) { // an heir without its store may hold an unconfirmed renewal
      journal.acl = protocol.lostWrite == 0 && !acl.seen.isEmpty() ? acl.seen : journal.acl;
      note(Purpose.HAND_OVER);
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
    boolean due = action.records || recordsOwed;
    recordsOwed = due && !chore(() -> cluster.remember(options.name, clock.now(), lease.worker));
    // ZooKeeper wakes the node if its member is gone.
    if (due || !member.standsWithin(settings.workers)) {
      recordsOwed |= !chore(() -> member.hold(lease.worker, settings.workers));
    }
    chore(this::releaseSpare);
    if (uptime() >= nextPrune) {
      nextPrune = uptime() + DAYS.toMillis(1);
      chore(() -> cluster.pruneNames(clock.now()));
    }
  }

  private boolean chore(Runnable work) {
    try {
      work.run();
      return true;
    } catch (SfnodeException e) {
      if (!Thread.currentThread().isInterrupted()) {
        log.warn("could not update the node's records; issuing is not affected: " + e.getMessage());
      }
      return false;
    }
  }

  private boolean rest() {
    Deadline end = deadline.atMost(action.length);
    connection.limit(end);
    boolean woken = action.watch && connection.watch(cluster.workerPath(lease.worker));
    Driver.pause(woken ? Math.min(WAKE_PAUSE, end.left()) : end.left());
    return woken;
  }

  /** Writes the name record first. If that meets an outage, the next start can inherit. */
  private void release() {
    if (issuing != null) {
      long last = Math.max(clock.now(), action.from - 1);
      unlessRefused(
          () -> cluster.remember(options.name, last, issuing.worker), "write the name record");
    }
    if (protocol.held()) {
      free(lease, action.from);
      floor = action.from;
      note(Purpose.EVIDENCE); // after a lost reply, the lease does not know that it is released
    }
    releaseSpare();
    member.unlist();
  }
}
