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

  /** Returns the time from which the node may issue. */
  long join(Deadline limit) {
    performer.maxListen = limit.left() / 2;
    maxInherit = Math.min(INHERIT_TIMEOUT, limit.left() / 2);
    report.joinLimit = limit;
    run(limit, () -> performer.issuing != null);
    performer.maxListen = Long.MAX_VALUE;
    if (performer.issuing == null) {
      throw report.verdict();
    }
    performer.journal.flush(); // so that even a crash at once is handed over
    performer.warnAfterJoining();
    return performer.floor;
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
