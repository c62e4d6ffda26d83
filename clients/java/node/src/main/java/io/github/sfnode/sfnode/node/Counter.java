package io.github.sfnode.sfnode.node;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.sfnode.sfnode.SfnodeException;
import io.github.sfnode.sfnode.SfnodeException.Reason;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Queue;
import java.util.concurrent.CountDownLatch;
import java.util.function.LongSupplier;

/**
 * Issues the IDs of one segment counter: 1, 2, 3 and so on, with gaps. They are unique across all
 * nodes and daemons that share the counter's store. It is safe for concurrent use.
 */
public final class Counter implements LongSupplier {
  private static final int MAX_FILL = 100_000;
  private static final long MAX_WAIT = 5000;

  /** Leaves a call that no buffer covers time to give up a silent server, and try another. */
  private static final long MAX_STRICT_WAIT = 10_000;

  private static final long FIRST_PAUSE = 25;
  private static final int MAX_DOUBLINGS = 5;

  /** Near its limit, a range holds at most this share of the IDs that are left. */
  private static final long SHARE_OF_REST = 100;

  /** What sets the counter of a number apart. */
  static final class Bounds {
    /** A range should last so many milliseconds, which is how long an outage goes unnoticed. */
    LongSupplier cover = () -> 600_000;

    long limit = Long.MAX_VALUE - 1;

    // As in Memory.
    long since;
    long day;
  }

  /** A call that the buffer could not serve. */
  private static final class Waiter {
    final long[] ids;
    final CountDownLatch done = new CountDownLatch(1);
    SfnodeException error;

    /** In strict mode, it came before the present write began. */
    boolean counted;

    Waiter(long[] ids) {
      this.ids = ids;
    }
  }

  final CounterSettings settings;
  private final Buffer buffer = new Buffer();
  private final String name;
  private final Bounds bounds;
  private final Guard guard;
  private final Rounds rounds;
  private final Runnable onDrop = this::dropStale;

  private final Object lock = new Object();
  private final Queue<Waiter> waiters = new ArrayDeque<>(2);
  private long waiting;
  private long fetched;
  private Pace pace = Pace.startingWith(1);
  private boolean fetching;
  private boolean closed;
  private int failures;
  private SfnodeException failure;

  Counter(String name, CounterSettings settings, Bounds bounds, Guard guard) {
    this.name = name;
    this.settings = settings;
    this.bounds = bounds;
    this.guard = guard;
    synchronized (lock) { // onDrop may be called at once
      rounds = guard.open(name, bounds.since, bounds.day, onDrop);
    }
  }

  /** Returns the counter's name. */
  public String name() {
    return name;
  }

  /**
   * Returns a new ID. Within a range it does no I/O, takes no lock and allocates nothing. The next
   * range is fetched in the background. If none is at hand, the call waits up to 5 s, or 10 s in
   * strict mode.
   *
   * @return an ID from 1 to 2^63-2
   * @throws SfnodeException with a code such as {@code not_found}, {@code rewound} or {@code
   *     unavailable}
   */
  public long nextId() {
    long id = buffer.next();
    return id > 0 ? id : nextSlowly();
  }

  private long nextSlowly() {
    long[] ids = new long[1];
    fill(ids);
    return ids[0];
  }

  /** Is {@link #nextId}. */
  @Override
  public long getAsLong() {
    return nextId();
  }

  /**
   * Fills an array with new IDs in increasing order.
   *
   * @param ids has room for at most 100,000, and is all zeros after an exception
   * @throws SfnodeException as {@link #nextId} does
   */
  public void fill(long[] ids) {
    if (ids.length > MAX_FILL) {
      throw new IllegalArgumentException(
          ids.length + " IDs are asked for; the most is " + MAX_FILL);
    }
    Waiter waiter = null;
    synchronized (lock) {
      if (!buffer.handOut(ids)) {
        waiter = new Waiter(ids);
        waiters.add(waiter);
        waiting += ids.length;
      }
      buffer.publish();
      replenish();
    }
    SfnodeException error = waiter == null ? null : await(waiter);
    if (error != null) {
      Arrays.fill(ids, 0);
      String where = "counter " + Json.quote(name) + " in " + guard.store + ": ";
      throw new SfnodeException(
          error.reason(), error.code().orElse(null), where + error.getMessage(), error.getCause());
    }
  }

  private SfnodeException await(Waiter waiter) {
    long patience = settings.strict ? MAX_STRICT_WAIT : MAX_WAIT;
    try {
      if (waiter.done.await(patience, MILLISECONDS)) {
        return waiter.error;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    synchronized (lock) {
      if (!waiters.remove(waiter)) {
        return waiter.error;
      }
      waiting -= waiter.ids.length;
      if (Thread.currentThread().isInterrupted()) {
        return new SfnodeException(Reason.INTERRUPTED, null, "interrupted while waiting", null);
      }
      return CounterStore.isOutage(failure)
          ? failure
          : Errors.UNAVAILABLE.of("no answer in " + patience / 1000 + " s");
    }
  }

  /** Fills the buffer for a demand that is yet to come. The wait does not count as low demand. */
  void anticipate(long step) {
    synchronized (lock) {
      if (failure == null) {
        pace = Pace.startingWith(Math.max(pace.step, step));
        replenish();
      }
    }
  }

  /** Returns a step that suits the recent rate, if a range should last for cover milliseconds. */
  long stepFor(long cover) {
    synchronized (lock) {
      return pace.decayed(guard.uptime(), cover);
    }
  }

  private Pace plan(long cover) {
    return pace.next(guard.uptime(), fetched - buffer.size(), waiting, rounds.step, cover)
        .atMost(mostToBuffer());
  }

  private long mostToBuffer() {
    return settings.strict ? 0 : (bounds.limit - rounds.seen) / SHARE_OF_REST;
  }

  private boolean needsRange() {
    return !waiters.isEmpty() || (mostToBuffer() > 0 && buffer.size() < pace.reserve());
  }

  /** Needs the lock. */
  private void replenish() {
    if (closed) {
      dismissWaiters(Counters.closed());
    } else if (!fetching && needsRange()) {
      fetching = true;
      long pause = failures == 0 ? 0 : FIRST_PAUSE << Math.min(failures - 1, MAX_DOUBLINGS);
      guard.fetchLater(this::fetch, pause);
    }
  }

  private void fetch() {
    SfnodeException error = null;
    try {
      Deadline deadline = Deadline.in(CounterStore.CALL_TIMEOUT);
      rounds.find(settings, deadline);
      takeRange(deadline);
    } catch (SfnodeException e) {
      error = e;
    } catch (RuntimeException | Error e) {
      error = Errors.UNAVAILABLE.of("failed: " + e, e); // or the counter would never fetch again
    }
    synchronized (lock) {
      fetching = false;
      failure = error;
      failures = CounterStore.isOutage(error) ? failures + 1 : 0;
      if (error == null || failures > 0) {
        replenish();
      } else {
        dismissWaiters(error); // only a new call asks again
      }
    }
  }

  private void takeRange(Deadline deadline) {
    Pace planned;
    long want;
    synchronized (lock) {
      if (closed || !needsRange()) {
        return;
      } else if (rounds.seen > bounds.limit) {
        throw Errors.EXHAUSTED.of("it has passed " + bounds.limit + ", the most that fits");
      }
      // In strict mode nobody who comes later gets a part, which is what orders IDs in real time.
      waiters.forEach(waiter -> waiter.counted = true);
      planned = plan(bounds.cover.getAsLong());
      want = Math.max(planned.step, waiting);
    }
    Ledger.Testimony range = rounds.take(want, settings.strict, deadline);
    synchronized (lock) {
      dropStale();
      if (closed || range.from < rounds.drop) { // a look has overtaken the fetch
        return;
      }
      pace = planned;
      fetched += range.to - range.from;
      buffer.add(range.from, range.to, pace.reserve());
      serveWaiters();
    }
  }

  private void serveWaiters() {
    for (Iterator<Waiter> queue = waiters.iterator(); queue.hasNext(); ) {
      Waiter waiter = queue.next();
      if ((waiter.counted || !settings.strict) && buffer.handOut(waiter.ids)) {
        queue.remove();
        waiting -= waiter.ids.length;
        waiter.done.countDown();
      }
    }
    if (settings.strict) {
      buffer.dropBelow(Long.MAX_VALUE); // the part of a caller who has left
    }
    buffer.publish(); // only now, or those woken first would come back for the IDs of the rest
  }

  private void dismissWaiters(SfnodeException error) {
    for (Waiter waiter : waiters) {
      waiter.error = error;
      waiter.done.countDown();
    }
    waiters.clear();
    waiting = 0;
  }

  private void dropStale() {
    synchronized (lock) {
      fetched -= buffer.size();
      buffer.dropBelow(rounds.drop);
      fetched += buffer.size();
    }
  }

  void close() {
    synchronized (lock) {
      closed = true;
      buffer.dropBelow(Long.MAX_VALUE);
      dismissWaiters(Counters.closed());
    }
    guard.close(rounds, onDrop);
  }
}
