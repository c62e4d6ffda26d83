package io.github.sfnode.sfnode.node;

import java.util.Set;

/** One search for a worker ID. After an error the member may still be listed. */
final class Applicant {
  /** How many sequence numbers a node takes before it picks a free worker ID itself. */
  private static final int SEQUENCE_TRIES = 3;

  /** Bounds what scattering costs ZooKeeper. */
  private static final int MAX_SKIP = 1024;

  private final Cluster cluster;
  private final Range workers;
  private final Member member;
  private final Action action;
  private final WorkerRecord wanted = new WorkerRecord();

  /** The earliest end of a reservation that stood in the way. */
  private long soonestFree = Long.MAX_VALUE;

  Applicant(Cluster cluster, Range workers, Member member, Action action) {
    this.cluster = cluster;
    this.workers = workers;
    this.member = member;
    this.action = action;
    wanted.token = member.token();
    wanted.name = member.name;
    wanted.address = member.address;
    wanted.from = action.from;
    wanted.until = action.until;
    wanted.alive = action.alive;
  }

  Lease acquirePinned(int worker) {
    if (!workers.contains(worker)) {
      throw Errors.REFUSED.of(
          "worker ID " + worker + " lies outside " + workers + ", the range of " + cluster.path);
    }
    wanted.placement = "pinned";
    try {
      return cluster.lease(worker, wanted).claim(action.now);
    } catch (Lease.Taken taken) {
      throw Errors.WORKER_TAKEN.of(
          String.format(
              "the pinned worker ID is reserved by %s at %s until %s (%s); pin another, or stop that node and wait until then",
              Json.quote(taken.record.name),
              Json.quote(taken.record.address),
              Errors.time(taken.record.until),
              cluster.workerPath(worker)),
          taken);
    }
  }

  /** Tries the preferred worker ID first, if it is in the range. */
  Lease acquire(int preferred) {
    wanted.placement = "any";
    Lease lease = workers.contains(preferred) ? tryClaim(preferred) : null;
    lease = lease != null ? lease : acquireBySequence();
    return lease != null ? lease : acquireAnyFree();
  }

  /** Returns null when it only met collisions. */
  private Lease acquireBySequence() {
    if (action.scatter) {
      member.skip((int) (member.draw() % Math.min(workers.size(), MAX_SKIP)));
    }
    for (int i = 0; i < SEQUENCE_TRIES; i++) {
      long number = member.enroll();
      Set<Integer> live = member.liveWorkers(workers, false);
      Lease lease =
          number < 0 || live.contains(workers.at(number)) ? null : tryClaim(workers.at(number));
      if (lease != null) {
        return lease;
      }
      member.leave();
      // In a crowded cluster the next number would most likely collide too.
      if (number < 0 || live.size() > workers.size() / 2) {
        break;
      }
    }
    return null;
  }

  /** Walks the range once, from a random point. */
  private Lease acquireAnyFree() {
    Set<Integer> live = member.liveWorkers(workers, false);
    for (long offset = 0; offset < workers.size(); offset++) {
      int worker = workers.at(member.draw() + offset);
      Lease lease = live.contains(worker) ? null : tryClaim(worker);
      if (lease != null) {
        return lease;
      }
    }
    String forecast =
        soonestFree == Long.MAX_VALUE
            ? "when a node closes, or once a dead node's reservation has ended"
            : "at " + Errors.time(soonestFree) + ", unless its node is alive and renews it";
    throw Errors.CLUSTER_FULL.of(
        "no worker ID is free in "
            + cluster.path
            + ", which has "
            + workers
            + ": the next frees up "
            + forecast
            + "; see \"The cluster is full\" in docs/how-to/operations.md");
  }

  private Lease tryClaim(int worker) {
    try {
      return cluster.lease(worker, wanted).claim(action.now);
    } catch (Lease.Taken taken) {
      soonestFree = Math.min(soonestFree, taken.record.until);
      return null;
    }
  }
}
