package io.github.sfnode.sfnode.node;

import io.github.sfnode.sfnode.SfnodeException;
import io.github.sfnode.sfnode.node.Action.Phase;
import io.github.sfnode.sfnode.node.Observation.Outcome;
import java.util.function.BooleanSupplier;

/**
 * The loop between {@link Protocol} and {@link Performer}. One thread has it at a time: first the
 * one that joins, then the heartbeat, then the one that closes. An interrupt ends a run.
 */
final class Driver {
  /** Bounds one action of a running node. Joining and closing have deadlines of their own. */
  private static final long ACTION_TIMEOUT = 10_000;

  /** How long an heir waits for one answer, before it issues without ZooKeeper. */
  private static final long INHERIT_TIMEOUT = 2000;

  final Connection connection;
  final Performer performer;
  final Report report;

  private final IdClock clock;
  private final Protocol protocol;

  private long maxInherit;
  private Action action = Protocol.firstAction();

  Driver(Options options, IdClock clock, Log log) {
    this.clock = clock;
    connection = new Connection(options.ensemble);
    performer = new Performer(options, clock, log, connection);
    protocol = performer.protocol;
    report = performer.report;
  }

  /**
   * Returns how long to wait for the node's first tick. Listening comes on top of the timeout, or a
   * node that is far from ZooKeeper could never join.
   */
  long join(long timeout) {
    maxInherit = Math.min(INHERIT_TIMEOUT, timeout / 2);
    report.joinLimit = Deadline.in(timeout);
    run(report.joinLimit, () -> performer.issuing != null || action.phase == Phase.LISTENING);
    if (action.phase == Phase.LISTENING && !report.joinLimit.passed()) {
      report.joinLimit = Deadline.in(report.joinLimit.left() + action.length);
      run(report.joinLimit, () -> performer.issuing != null);
    }
    if (performer.issuing == null) {
      throw report.verdict();
    }
    performer.journal.flush(); // so that even a crash at once is handed over
    performer.warnAfterJoining();
    // The name record, or the worker ID's last owner, may be up to 2 s ahead, and ZooKeeper's
    // clock by the largest skew.
    return Math.max(0, Math.min(performer.floor - clock.now(), report.joinLimit.left()));
  }

  /** Runs until the thread is interrupted. */
  void beat() {
    while (!Thread.currentThread().isInterrupted()) {
      try {
        advance(Deadline.in(ACTION_TIMEOUT), false);
      } catch (RuntimeException | OutOfMemoryError e) {
        // The application may recover, and then needs IDs. Any action can be performed again.
        pause(Rules.MAX_RETRY_PAUSE);
        report.unexpected(e);
      }
    }
  }

  /** Gives back whatever the node holds in ZooKeeper. Returns why it could not, or null. */
  SfnodeException leave(Deadline limit) {
    Observation seen = new Observation();
    seen.outcome = Outcome.CLOSE_ASKED;
    step(seen, null);
    report.cause = null;
    try {
      advance(limit, true); // stops issuing even after an interrupt, since an heir may follow
      run(limit, () -> false);
      return report.verdict();
    } finally {
      performer.journal.close(performer.issuing == null ? 0 : protocol.floor);
    }
  }

  private void run(Deadline limit, BooleanSupplier done) {
    while (!limit.passed()
        && !Thread.currentThread().isInterrupted()
        && protocol.phase != Phase.ENDED
        && !done.getAsBoolean()) {
      advance(limit, true);
    }
  }

  /** The node's one loop: perform, observe, step. */
  private void advance(Deadline limit, boolean last) {
    boolean brief = protocol.heir && action.phase != Phase.LISTENING;
    Deadline end = brief ? limit.atMost(maxInherit) : limit;
    connection.limit(end);
    Observation seen = new Observation();
    SfnodeException error = null;
    try {
      performer.perform(action, end, seen);
    } catch (SfnodeException e) {
      if (seen.outcome == Outcome.DONE) {
        seen.outcome = Errors.UNAVAILABLE.matches(e) ? Outcome.FAILED : Outcome.REFUSED;
      }
      // An attempt that was cut short says least about what is wrong.
      boolean cutShort = last && limit.passed() && seen.outcome == Outcome.FAILED;
      error = cutShort && report.cause != null ? report.cause : e;
    }
    step(seen, error);
  }

  private void step(Observation seen, SfnodeException error) {
    seen.wallLead = protocol.member() ? clock.wallLead() : 0;
    seen.now = clock.now();
    seen.uptime = performer.uptime();
    Phase performed = protocol.phase;
    action = protocol.step(seen);
    report.step(performed, action, error, performer.worker());
  }

  static void pause(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
