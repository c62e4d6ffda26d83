package io.github.sfnode.sfnode.node;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.sfnode.sfnode.SfnodeException;
import io.github.sfnode.sfnode.node.CounterStore.Row;
import io.github.sfnode.sfnode.node.Lane.Outcome;
import io.github.sfnode.sfnode.node.Watch.Call;
import java.util.function.BooleanSupplier;

/**
 * Performs the calls of a store's {@link Watch}, on a thread of its own. It is safe for concurrent
 * use. Its lock is the last that a thread may take.
 */
final class Poller {
  private final Guard guard;
  private Watch watch = new Watch(0, 0);

  // Polls are numbered. These are the last that began, ended, was answered and stamped.
  private long begun;
  private long ended;
  private long answered;
  private long stamped;

  // The first polls that will do for those who wait for an answer, and for a stamp.
  private long answerWanted;
  private long stampWanted;

  private boolean unstamped;
  private boolean warned;
  private SfnodeException lastError;

  Poller(Guard guard) {
    this.guard = guard;
  }

  /** Takes in what a journal remembers, before the first answer. */
  synchronized void resume(long lostAt, long pulse) {
    if (lostAt > watch.record.lostAt || (lostAt == watch.record.lostAt && pulse > watch.pulse)) {
      watch = new Watch(lostAt, pulse);
    }
  }

  /** Runs until the thread is interrupted. */
  void run() {
    try {
      while (!Thread.currentThread().isInterrupted()) {
        Watch.Poll poll = new Watch.Poll();
        poll.call = awaitDue();
        SfnodeException error = attempt(poll);
        poll.uptime = guard.uptime();
        guard.follow(takeIn(poll, error));
        if (poll.outcome == Outcome.FAILED) {
          Thread.sleep(Watch.RETRY_EVERY);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized Call awaitDue() throws InterruptedException {
    while (true) {
      long uptime = guard.uptime();
      long pause = watch.due(uptime, stampWanted > stamped) - uptime;
      if (answerWanted > ended || pause <= 0) {
        Call call = watch.next(uptime, unstamped || stampWanted > stamped);
        begun++;
        unstamped &= call == Call.READ;
        return call;
      }
      MILLISECONDS.timedWait(this, pause);
    }
  }

  private SfnodeException attempt(Watch.Poll poll) {
    poll.outcome = Outcome.FAILED;
    try {
      guard.journal.load();
      Row stored;
      try {
        stored = send(poll);
      } catch (SfnodeException e) {
        poll.outcome = CounterStore.isOutage(e) ? Outcome.FAILED : Outcome.REFUSED;
        return e;
      }
      if (stored != null) {
        poll.record = stored.decode(StoreRecord::of);
        poll.pulse = stored.next;
      }
      poll.outcome = Outcome.DONE;
      return null;
    } catch (SfnodeException e) {
      return e;
    } catch (RuntimeException | Error e) {
      return Errors.UNAVAILABLE.of("failed: " + e, e); // the application may recover
    }
  }

  /** Returns the record, or null if it is absent. */
  private Row send(Watch.Poll poll) {
    CounterStore store = guard.store;
    Row stored =
        poll.call == Call.READ
            ? store.read(Reserved.RECORD)
            : poll.call == Call.STAMP
                ? store.advance(Reserved.RECORD, 1)
                : Reserved.editRecord(store, this::reported);
    if (stored == null && poll.call == Call.STAMP) {
      // To a node that knows a pulse, the absence is the news, even if no new record can be made.
      if (pulse() > 0) {
        return null;
      }
      stored = Reserved.stampAnew(store);
    }
    poll.found = stored == null ? 0 : stored.next - (poll.call == Call.READ ? 0 : 1);
    return stored;
  }

  private synchronized StoreRecord reported(StoreRecord stored) {
    return watch.reported(stored, System.currentTimeMillis());
  }

  private synchronized Watch.News takeIn(Watch.Poll poll, SfnodeException error) {
    ended = begun;
    lastError = error;
    boolean wrote = poll.call != Call.READ;
    if (poll.outcome == Outcome.FAILED) {
      unstamped |= wrote;
    } else {
      answered = ended;
      stamped = wrote ? ended : stamped;
    }
    if (wrote && poll.outcome == Outcome.REFUSED) {
      lastError = null; // a lack of rights on the record says nothing of the counters
      if (!warned) {
        warned = true;
        guard.log.warn(
            "cannot write the record of "
                + guard.store
                + ", so nodes cannot tell each other of a loss of data: "
                + error.getMessage());
      }
    }
    notifyAll();
    return watch.step(poll);
  }

  /** Needs the lock. It fails with the first poll that does so. */
  private void await(Deadline deadline, BooleanSupplier ready) {
    try {
      for (long before = ended; !ready.getAsBoolean(); ) {
        if (ended > before && answered < ended) {
          throw lastError;
        } else if (deadline.passed()) {
          throw Errors.UNAVAILABLE.of("no answer in time, while listening for a loss of data");
        }
        MILLISECONDS.timedWait(this, deadline.left());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Counters.closed();
    }
  }

  /** Waits until the store has answered, and the journal is read. */
  synchronized void awaitFirst(Deadline deadline) {
    await(deadline, () -> answered > 0 && watch.decided());
  }

  /** Waits until the node may take a range. */
  synchronized void listen(Deadline deadline) {
    await(deadline, () -> standing().sure);
  }

  /** Waits for a stamp that begins from now on. */
  synchronized void stamp(Deadline deadline) {
    long first = begun + 1;
    stampWanted = first;
    notifyAll();
    await(deadline, () -> stamped >= first && standing().sure);
  }

  /** Waits for a poll that begins from now on. */
  synchronized void refresh(Deadline deadline) {
    long first = begun + 1;
    answerWanted = first;
    notifyAll();
    await(deadline, () -> answered >= first && watch.decided());
  }

  synchronized void stampSoon() {
    unstamped = true;
  }

  synchronized void prove(long lostAt, boolean blind) {
    watch.prove(lostAt, blind);
  }

  synchronized Watch.Standing standing() {
    return watch.standing(guard.uptime());
  }

  synchronized boolean heard() {
    return watch.heard;
  }

  synchronized long pulse() {
    return watch.pulse;
  }

  /** Starts a journal's entry. */
  synchronized Json toJson() {
    return new Json().putIfSet("lostAt", watch.record.lostAt).putIfSet("pulse", watch.pulse);
  }
}
