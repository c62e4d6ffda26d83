package io.github.sfnode.sfnode.node;

import io.github.sfnode.sfnode.SfnodeException;
import io.github.sfnode.sfnode.node.Action.Phase;
import io.github.sfnode.sfnode.node.Action.Reason;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.zookeeper.KeeperException.DataInconsistencyException;

/** Turns the steps of the machine into logs, and into what callers are shown. */
final class Report {
  /** Covers a new connection, and the listening of a node that was paused past its reservation. */
  static final long RENEWAL_WAIT = 5000;

  private static final long WAITING_LINE_INTERVAL = 10_000;

  /** Why the node is not renewing or joining, or null. */
  volatile SfnodeException cause;

  volatile long reservedUntil;
  volatile int losses;
  Deadline joinLimit;

  private final State state;
  private final Log log;
  private final String namePath;
  private final AtomicReference<Deadline> troubleEnds = new AtomicReference<>();
  private Deadline nextWaitingLine = Deadline.in(0);
  private boolean stepDoubted;

  /** Set while the node has said that its reservation has ended. */
  private boolean ended;

  /** Set while the node has said that it cannot move. */
  private boolean stuck;

  Report(State state, Log log, String namePath) {
    this.state = state;
    this.log = log;
    this.namePath = namePath;
  }

  /** Takes the action that a step gave, and the error of the one before it, or null. */
  void step(Phase performed, Action action, SfnodeException error, int worker) {
    if (action.reason == Reason.CANNOT_MOVE) {
      if (!stuck) {
        log.warn(
            "worker ID "
                + worker
                + " lies outside the cluster's range, and the node cannot move; it issues on and tries again: "
                + error.getMessage());
      }
      stuck = true;
      return;
    }
    stuck &= !action.move;
    SfnodeException previous = cause;
    if (action.reason != null) {
      cause = explain(action.reason, error);
    } else if (action.phase == Phase.ISSUING || action.phase == Phase.ENDED) {
      cause = null;
    }
    losses = state.losses;
    if (action.loss != null && performed == Phase.MENDING) {
      log.error(
          "the store lost data: it was behind this host's journal, and the node has put back what it remembers");
    } else if (action.loss != null) {
      logLoss(action, worker);
    }
    if (state.stepDoubted && !stepDoubted) {
      log.warn(
          "the wall clock stepped forward, and is not followed until ZooKeeper's agrees: "
              + skew(state.seen.now + state.seen.wallLead));
    }
    stepDoubted = state.stepDoubted;
    if (state.closing || Thread.currentThread().isInterrupted()) {
      return;
    }
    if (error != null && error.getCause() instanceof DataInconsistencyException) {
      log.error("leaving a ZooKeeper server: " + error.getMessage());
    }
    if (!state.joined) {
      logWaiting(action);
      return;
    }
    logFailure(action, previous, worker);
    logEnd();
    if (cause != null) {
      troubleLeft();
    } else if (performed == Phase.ISSUING) {
      troubleEnds.set(null);
    }
  }

  /**
   * Returns how long a caller should still wait for a renewal. That is counted from when a call or
   * the heartbeat first found something wrong, so that in a long outage calls fail at once.
   */
  long troubleLeft() {
    return troubleEnds.updateAndGet(end -> end == null ? Deadline.in(RENEWAL_WAIT) : end).left();
  }

  private void logWaiting(Action action) {
    if (action.reason == Reason.STORE_FAILED && nextWaitingLine.passed()) {
      nextWaitingLine = Deadline.in(WAITING_LINE_INTERVAL);
      log.warn(
          String.format(
              "waiting to join, for up to %s s more: %s",
              (joinLimit.left() + 999) / 1000, cause.getMessage()));
    }
  }

  private void logEnd() {
    boolean over = reservedUntil != 0 && state.seen.now >= reservedUntil;
    if (over && !ended) {
      log.error(
          "the reservation ended at "
              + Errors.time(reservedUntil)
              + "; no IDs are issued until it is renewed");
    } else if (ended && !over) {
      log.info("issuing again, with a reservation until " + Errors.time(reservedUntil));
    }
    ended = over;
  }

  void unexpected(Throwable thrown) {
    try {
      SfnodeException previous = cause;
      cause = Errors.UNAVAILABLE.of("the heartbeat failed: " + thrown, thrown);
      if (previous == null) {
        log.error(cause.getMessage());
      }
    } catch (OutOfMemoryError expected) {
      // Staying alive matters more than the report.
    }
  }

  /** What joining or closing ends with: null if the node has closed well. */
  SfnodeException verdict() {
    if (state.phase == Phase.ENDED) {
      return cause;
    }
    if (Thread.currentThread().isInterrupted()) {
      return new SfnodeException(
          SfnodeException.Reason.INTERRUPTED,
          null,
          "interrupted while waiting for ZooKeeper",
          cause);
    }
    return Errors.UNAVAILABLE.of(
        "gave up waiting" + (cause == null ? " for ZooKeeper" : ": " + cause.getMessage()), cause);
  }

  private SfnodeException explain(Reason reason, SfnodeException error) {
    Observation seen = state.seen;
    switch (reason) {
      case FENCED:
        return Errors.FENCED.of(
            "the cluster is fenced: no node may join before " + Errors.time(state.notBefore));
      case LOCKED_OUT:
        return Errors.REFUSED.of(
            "ZooKeeper has forgotten the reservation, and does not let the node put it back: "
                + error.getMessage(),
            error);
      case OUT_OF_RANGE:
        return Errors.UNAVAILABLE.of(
            "a resize has taken the worker ID out of the range, now " + state.workers);
      case CLOCK_SKEW:
        return Errors.CLOCK_SKEW.of(skew(seen.now));
      case CLOCK_BEHIND:
        return Errors.CLOCK_BEHIND.of(
            String.format(
                "the clock is behind: it reads %s, but this node has already been at %s (%s); correct the clock or wait,"
                    + " or run `sfnode cluster forget` on that name if the record is what is wrong",
                Errors.time(seen.now), Errors.time(seen.recorded), namePath));
      default:
        return error;
    }
  }

  private String skew(long now) {
    return String.format(
        "the clock reads %s and ZooKeeper's reads %s, more than %s ms apart; correct whichever is wrong",
        Errors.time(now), Errors.time(state.seen.storeTime), state.rules.maxSkew);
  }

  private void logLoss(Action action, int worker) {
    if (action.loss.isNone()) {
      log.error("the store lost data: the cluster was gone, and is put back fenced");
      return;
    }
    log.error(
        String.format(
            "the store lost data: %s may have issued the same IDs, with worker ID %s from %s until %s",
            action.reason == Reason.WORKER_LOST
                ? "another node took this worker ID before its reservation had ended, and"
                : "it had forgotten this node's reservation; a node that joined before the fence",
            worker,
            Errors.time(action.loss.from),
            Errors.time(action.loss.until)));
  }

  /** Logs a failure when it begins, gets worse or ends, and not at every try. */
  private void logFailure(Action action, SfnodeException previous, int worker) {
    String until = Errors.time(Math.max(state.usableUntil, reservedUntil));
    if (action.phase == Phase.STOPPING) {
      log.warn("giving up worker ID " + worker + ", and joining afresh: " + cause.getMessage());
    } else if (cause == null && previous != null && reservedUntil != 0) {
      log.info("the reservation is being renewed again, and lasts until " + until);
    } else if (action.reason == Reason.STORE_FAILED) {
      if (previous == null) {
        log.warn(
            "cannot reach the store; issuing goes on until " + until + ": " + cause.getMessage());
      }
    } else if (action.reason != null
        && (previous == null || Errors.UNAVAILABLE.matches(previous))) {
      log.error(
          "the reservation, which lasts until "
              + until
              + ", cannot be renewed: "
              + cause.getMessage());
    }
  }
}
