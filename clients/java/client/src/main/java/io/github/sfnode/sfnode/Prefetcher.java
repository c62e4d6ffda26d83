package io.github.sfnode.sfnode;

import io.github.sfnode.sfnode.SfnodeException.Reason;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;

/**
 * A buffer in front of a route. Only calls cause requests, so an idle client takes no IDs. Callers
 * who find the buffer empty are served in turn.
 *
 * <p>Most calls take from a slice of the buffer, with no lock. Each still reads the clock, since
 * nothing else can tell that the process was paused and its IDs have grown old.
 */
final class Prefetcher implements LongSupplier {
  private static final long NONE = 0;
  private static final int MAX_SLICE = 1024;

  /** A daemon makes IDs only while it has a request, so full batches overlap. */
  private static final int MAX_FETCHES = 5;

  private final Route route;
  private final Transport transport;
  private final Settings settings;
  private final long maxAgeNanos;

  /** Replaced under the lock. Its IDs no longer count as buffered. */
  private volatile Slice slice = new Slice(new Batch(new long[0], 0, 0), 0, 0);

  private final ReentrantLock lock = new ReentrantLock(); // guards all below
  private final Queue<Batch> batches = new ArrayDeque<>();
  private final Queue<Waiter> waiters = new ArrayDeque<>();
  private final Demand demand;
  private int buffered;
  private int fetches;

  /** The reserve is how many IDs to hold for an outage, whatever their age. */
  Prefetcher(Route route, Transport transport, Settings settings, int reserve) {
    this.route = route;
    this.transport = transport;
    this.settings = settings;
    maxAgeNanos = reserve > 0 ? Long.MAX_VALUE : settings.maxAgeNanos;
    demand = new Demand(settings.maxAgeNanos, reserve);
  }

  @Override
  public long getAsLong() {
    long began = System.nanoTime();
    transport.checkOpen();
    long id = slice.take(began);
    return id != NONE ? id : takeWithLock(began);
  }

  private long takeWithLock(long began) {
    lock.lock();
    try {
      demand.called(1);
      long id = take(began);
      if (id == NONE) {
        return await(began);
      }
      if (demand.isLow(buffered)) {
        refill();
      }
      return id;
    } finally {
      lock.unlock();
    }
  }

  /**
   * Age runs from the request to the start of the call. A reply is thus never too stale for those
   * who were waiting when it was requested, however slow it is.
   */
  private boolean isFresh(Batch batch, long callBegan) {
    return batch.rewindCount == route.rewindCount() && callBegan - batch.requestedAt <= maxAgeNanos;
  }

  private long take(long callBegan) {
    long id = slice.take(callBegan); // another caller may just have cut a new one
    while (id == NONE && !batches.isEmpty()) {
      Batch batch = batches.element();
      int left = batch.ids.length - batch.next;
      if (left > 0 && isFresh(batch, callBegan)) {
        int size = 1 + Math.min(left / 32, MAX_SLICE);
        demand.called(slice.taken());
        slice = new Slice(batch, batch.next + 1, size - 1);
        id = batch.ids[batch.next];
        batch.next += size;
        buffered -= size;
      } else {
        buffered -= left;
        batches.remove();
      }
    }
    return id;
  }

  private long await(long began) {
    if (Thread.currentThread().isInterrupted()) {
      throw SfnodeException.interrupted();
    }
    Waiter waiter = new Waiter(began, lock.newCondition());
    waiters.add(waiter);
    try {
      refill();
      long left = settings.timeoutNanos - (System.nanoTime() - began);
      while (!waiter.isAnswered() && left > 0) {
        left = waiter.answered.awaitNanos(left);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw SfnodeException.interrupted();
    } finally {
      if (!waiter.isAnswered()) {
        waiters.remove(waiter);
      }
    }
    if (waiter.id != NONE) {
      return waiter.id;
    }
    throw waiter.failure != null ? waiter.failure.copy() : route.timedOut();
  }

  private void refill() {
    long now = System.nanoTime();
    int count = demand.batch(waiters.size(), buffered, now);
    int wanted = count == Demand.MAX_BATCH && !waiters.isEmpty() ? MAX_FETCHES : Math.min(count, 1);
    for (; fetches < wanted; fetches++) {
      transport.execute(() -> fetch(count, now));
      demand.requested(count, now);
    }
  }

  /** Runs in the background. */
  private void fetch(int count, long requestedAt) {
    int rewindCount = route.rewindCount();
    long[] ids = null;
    SfnodeException failure = null;
    try {
      ids = route.fetch(count);
    } catch (SfnodeException e) {
      failure = e;
    } finally { // also after an Error, or no one would fetch again
      lock.lock();
      try {
        fetches--;
        if (ids != null) {
          deliver(new Batch(ids, requestedAt, rewindCount));
        } else {
          failed(count, failure);
        }
        refillAfterFetch(ids != null);
      } finally {
        lock.unlock();
      }
    }
  }

  private void deliver(Batch batch) {
    batches.add(batch);
    buffered += batch.ids.length;
    while (!waiters.isEmpty()) {
      long id = take(waiters.element().began);
      if (id == NONE) {
        return;
      }
      waiters.remove().answer(id, null);
    }
  }

  /** After a timeout, those who still wait have time of their own left. */
  private void failed(int count, SfnodeException failure) {
    demand.forget();
    // A counter near its end may refuse a batch, and still have enough for those who wait.
    if (failure != null && failure.reason() == Reason.REFUSED && count <= waiters.size()) {
      failWaiters(failure);
    }
  }

  private void refillAfterFetch(boolean succeeded) {
    try {
      if (!waiters.isEmpty() || (succeeded && demand.lacksReserve(buffered))) {
        refill();
      }
    } catch (SfnodeException closed) {
      failWaiters(closed);
    }
  }

  private void failWaiters(SfnodeException failure) {
    while (!waiters.isEmpty()) {
      waiters.remove().answer(NONE, failure);
    }
  }

  private static final class Batch {
    final long[] ids;
    final long requestedAt;
    final int rewindCount;
    int next;

    Batch(long[] ids, long requestedAt, int rewindCount) {
      this.rewindCount = rewindCount;
      this.ids = ids;
      this.requestedAt = requestedAt;
    }
  }

  private final class Slice {
    private final Batch batch;
    private final int start;
    private final int size;
    private final AtomicLong tries = new AtomicLong();

    Slice(Batch batch, int start, int size) {
      this.batch = batch;
      this.start = start;
      this.size = size;
    }

    long take(long callBegan) {
      long turn = isFresh(batch, callBegan) ? tries.getAndIncrement() : size;
      return turn < size ? batch.ids[start + (int) turn] : NONE;
    }

    int taken() {
      return (int) Math.min(tries.get(), size);
    }
  }

  private static final class Waiter {
    final long began;
    final Condition answered;
    long id = NONE;
    SfnodeException failure;

    Waiter(long began, Condition answered) {
      this.began = began;
      this.answered = answered;
    }

    void answer(long id, SfnodeException failure) {
      this.id = id;
      this.failure = failure;
      answered.signal();
    }

    boolean isAnswered() {
      return id != NONE || failure != null;
    }
  }
}
