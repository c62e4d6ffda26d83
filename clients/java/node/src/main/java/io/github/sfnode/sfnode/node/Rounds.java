package io.github.sfnode.sfnode.node;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.sfnode.sfnode.SfnodeException;
import io.github.sfnode.sfnode.node.CounterStore.Row;
import io.github.sfnode.sfnode.node.Lane.Move;
import io.github.sfnode.sfnode.node.Lane.Outcome;
import io.github.sfnode.sfnode.node.Lane.Phase;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Performs the moves of one counter's {@link Lane}. It is safe for concurrent use. */
final class Rounds {
  static final String REMEDY =
      "run `sfnode segment raise --all --by N`, with N well above the most that one counter can"
          + " have risen since the store's backup, by IDs and by raises, or `sfnode segment raise"
          + " NAME --to N`, with N well above every ID in use";

  /** How long the store is left alone while another node lifts the counter. */
  private static final long WAIT_PAUSE = 20;

  final String name;
  final String tag;
  private final Guard guard;

  /** Lets in one round at a time, which alone may use the fields up to the next comment. */
  private final Lock turn = new ReentrantLock();

  private Lane lane;
  private String shape = "";
  private Notice notice = Notice.NONE;
  private Witness.Page page;
  private SfnodeException lastError;
  private SfnodeException logged;

  // These are as the last round left them. They are written with the guard's lock.
  Memory memory = new Memory();
  volatile long seen;
  volatile long drop;
  volatile long step;
  boolean retired;
  long used;

  /** Are called whenever drop may have risen. Formats that differ in width share a counter. */
  final List<Runnable> owners = new CopyOnWriteArrayList<>();

  private volatile boolean found;
  private volatile long start;

  Rounds(String name, Guard guard) {
    this.name = name;
    this.guard = guard;
    tag = StoreRecord.tag(name);
  }

  /** Learns the counter's step and value, once. It creates a declared counter that is unknown. */
  void find(CounterSettings settings, Deadline deadline) {
    if (found) {
      return;
    }
    start = settings.start;
    guard.poller.awaitFirst(deadline);
    Lane.Request request = new Lane.Request();
    Move move = run(request, true, false, deadline);
    if (move.reason == Lane.Reason.UNKNOWN) {
      request.recorded = guard.firstUse.recorded(name);
      if (request.recorded > 0 || guard.firstUse.create(name, settings, since(), deadline)) {
        move = run(request, false, false, deadline);
      }
    }
    requireKnown(move);
    guard.firstUse.clearPeriod(name, since());
    found = true;
  }

  private long since() {
    synchronized (guard) {
      return memory.since;
    }
  }

  /** Returns about want values, which the node alone then owns. */
  Ledger.Testimony take(long want, boolean strict, Deadline deadline) {
    Lane.Request request = new Lane.Request();
    request.want = want;
    request.least = 1;
    request.strict = strict;
    return requireKnown(run(request, false, true, deadline)).testimony;
  }

  private static Move requireKnown(Move move) {
    if (move.reason == Lane.Reason.UNKNOWN) {
      throw Errors.NOT_FOUND.of("no such counter; declare it, or run `sfnode segment create`");
    }
    return move;
  }

  /** Returns whether the look came to an end. */
  boolean look(boolean readsGrave) {
    try {
      Deadline deadline = Deadline.in(CounterStore.CALL_TIMEOUT);
      return run(new Lane.Request(), readsGrave, false, deadline).phase != Phase.WAITING;
    } catch (SfnodeException e) {
      return !CounterStore.isOutage(e) && (guard.witness == null || !guard.witness.isDown());
    }
  }

  /** Repeats rounds until one has a result. Unless patient, WAITING is one. */
  private Move run(Lane.Request request, boolean readsGrave, boolean patient, Deadline deadline) {
    try {
      while (!deadline.passed() && turn.tryLock(deadline.left(), MILLISECONDS)) {
        Move move = round(request, readsGrave);
        if (move.phase == Phase.PROVING) {
          guard.poller.refresh(deadline);
        } else if (move.phase == Phase.WAITING && patient) {
          Thread.sleep(WAIT_PAUSE);
          guard.poller.listen(deadline);
        } else if (move.phase != Phase.REPEATING) {
          return move;
        }
      }
      throw Errors.UNAVAILABLE.of("no answer in time");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Counters.closed();
    } finally {
      owners.forEach(Runnable::run);
    }
  }

  /** Needs the turn, and frees it. */
  private Move round(Lane.Request request, boolean readsGrave) {
    Move move = null;
    try {
      move = begin(request, readsGrave);
      while (move.phase.compareTo(Phase.SERVING) < 0) {
        move = lane.step(observe(perform(move)));
      }
      if (move.phase == Phase.FAILING) {
        throw lastError;
      } else if (move.phase == Phase.REFUSING && move.reason != Lane.Reason.UNKNOWN) {
        throw refusal(move);
      } else if (move.phase == Phase.SERVING) {
        log(null);
      }
      return move;
    } catch (SfnodeException e) {
      if (request.want > 0 || !CounterStore.isOutage(e)) {
        log(e);
      }
      throw e;
    } finally {
      if (move != null) {
        guard.publish(this, lane, move);
      }
      turn.unlock();
    }
  }

  private Move begin(Lane.Request request, boolean readsGrave) {
    synchronized (guard) {
      lane = lane == null ? new Lane(memory.copy()) : lane;
      lane.memory.since = memory.since;
      lane.memory.day = memory.day;
    }
    request.start = start;
    request.token = UUID.randomUUID().toString().substring(0, 8);
    if (guard.witness != null) {
      page = guard.witness.consult(name);
      request.witness = page.outcome;
      request.witnessed = page.ledger.next;
    }
    try {
      request.grave = readsGrave || !lane.fit ? Reserved.grave(guard.store, name) : request.grave;
    } catch (SfnodeException e) {
      if (CounterStore.isOutage(e)) {
        throw e;
      }
    }
    return lane.begin(request, observe(new Lane.Seen()));
  }

  private Lane.Seen observe(Lane.Seen result) {
    result.standing = guard.poller.standing();
    result.uptime = guard.uptime();
    return result;
  }

  private Lane.Seen perform(Move move) {
    Lane.Seen result = new Lane.Seen();
    result.outcome = Outcome.DONE;
    lastError = null;
    try {
      attempt(move, result);
    } catch (SfnodeException e) {
      lastError = e;
      result.outcome = Errors.EXHAUSTED.matches(e) ? Outcome.TAKEN : Outcome.FAILED;
    }
    if (move.announce && result.outcome == Outcome.DONE) {
      try {
        guard.edit(record -> record.change(tag));
      } catch (SfnodeException expected) {
        // The others then learn of it at their next range.
      }
    }
    return result;
  }

  private void attempt(Move move, Lane.Seen result) {
    CounterStore store = guard.store;
    switch (move.phase) {
      case READING:
        show(store.read(name), result);
        break;
      case LIFTING:
      case ADVANCING:
        show(store.advance(name, move.amount), result);
        result.found = result.next - move.amount;
        if (move.phase == Phase.LIFTING) {
          guard.log.error(
              store
                  + " has lost writes; counter "
                  + Json.quote(name)
                  + " is raised from "
                  + result.found
                  + " to "
                  + result.next
                  + ", above all that it can have served");
        }
        break;
      case POSTING:
        show(store.reshape(name, shape, move.notice.toShape().toString()), result);
        break;
      case BURYING:
        Reserved.bury(store, name, move.amount, step);
        break;
      case STAMPING:
        guard.poller.stamp(Deadline.in(CounterStore.CALL_TIMEOUT));
        break;
      default:
        page = guard.witness.testify(name, page, move.testimony);
        result.outcome = page.outcome;
        result.witnessed = page.ledger.next;
    }
  }

  private void show(Row row, Lane.Seen result) {
    if (row == null) {
      result.outcome = Outcome.ABSENT;
      return;
    }
    row.check(name);
    notice = row.decode(Notice::of);
    shape = row.shape;
    step = row.step;
    result.next = row.next;
    result.notice = notice;
  }

  private SfnodeException refusal(Move move) {
    long reached = Math.max(move.amount, Math.max(notice.floor, notice.rewound));
    String lost =
        " after it had reached " + reached + ", and perhaps far more. To resume, " + REMEDY;
    switch (move.reason) {
      case EXPIRED:
        return Errors.NOT_FOUND.of("its period is long past; check this host's clock");
      case DELETED:
        return Errors.NOT_FOUND.of("it was deleted");
      case MOVED:
        return Errors.REFUSED.of(
            "it was moved to " + notice.movedTo + "; give this node that store");
      case EXHAUSTED:
        return Errors.EXHAUSTED.of("it has reached " + move.amount);
      case VANISHED:
        return Errors.REWOUND.of("it is gone, or in another counter store," + lost);
      default:
        boolean repairs = guard.witness != null && guard.witness.isDown() && notice.rewound == 0;
        return Errors.REWOUND.of(
            "the store has lost writes, and the counter may have gone back"
                + lost
                + (repairs ? ". Or wait, as nodes repair it when the witness is back" : ""),
            lastError);
    }
  }

  /** Logs a change of the counter's health. */
  private void log(SfnodeException error) {
    boolean same =
        error == null ? logged == null : logged != null && logged.code().equals(error.code());
    if (same || owners.isEmpty() || seen == 0) {
      return;
    }
    logged = error;
    String counter = "counter " + Json.quote(name) + " in " + guard.store;
    if (error == null) {
      guard.log.info(counter + " is usable again");
    } else if (CounterStore.isOutage(error)) {
      guard.log.warn("cannot reach " + counter + "; trying again: " + error.getMessage());
    } else {
      guard.log.error("cannot use " + counter + ": " + error.getMessage());
    }
  }
}
