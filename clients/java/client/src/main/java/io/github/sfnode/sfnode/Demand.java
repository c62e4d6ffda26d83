package io.github.sfnode.sfnode;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/** Sizes batches from the rate of calls. It reads no clock, and is not thread-safe. */
final class Demand {
  /** About 1 MB of reply, and half of what a daemon allows. */
  static final int MAX_BATCH = 50_000;

  private static final long MAX_HORIZON_NANOS = MILLISECONDS.toNanos(250);

  private final long maxAgeNanos;
  private final long horizonNanos;
  private final int reserve;
  private long lastRequestAt;
  private int lastBatch;
  private long calls;

  Demand(long maxAgeNanos, int reserve) {
    this.reserve = reserve;
    this.maxAgeNanos = maxAgeNanos;
    horizonNanos = Math.min(maxAgeNanos / 4, MAX_HORIZON_NANOS);
  }

  void called(int times) {
    calls += times;
  }

  void requested(int batch, long now) {
    lastBatch = batch;
    lastRequestAt = now;
    calls = 0;
  }

  /** Makes the next batch no larger than the number of waiting callers. */
  void forget() {
    lastBatch = 0;
  }

  /** Tells whether a buffer of this size should be topped up. */
  boolean isLow(int buffered) {
    return buffered <= lastBatch / 2 || lacksReserve(buffered);
  }

  boolean lacksReserve(int buffered) {
    return buffered < reserve;
  }

  /**
   * Returns how many IDs to ask for, which is 0 if none is likely to be used while fresh. A batch
   * at most doubles, so that what a burst leaves unused is in proportion to what it took.
   */
  int batch(int waiting, int buffered, long now) {
    long elapsed = Math.max(1, now - lastRequestAt);
    double expected = elapsed > maxAgeNanos ? 0 : (double) calls * horizonNanos / elapsed;
    int wanted = Math.max(waiting, (int) Math.min(expected, 2.0 * lastBatch));
    // Waiting callers come first: a counter near its end may have enough only for them.
    if (waiting == 0 && lacksReserve(buffered)) {
      wanted = Math.max(wanted, reserve - buffered + reserve / 10);
    }
    return Math.min(MAX_BATCH, wanted);
  }
}
