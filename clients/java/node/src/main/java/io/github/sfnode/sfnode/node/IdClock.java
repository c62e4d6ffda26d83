package io.github.sfnode.sfnode.node;

import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;

/**
 * The time that goes into IDs. It follows the monotonic clock from an anchor, so a wall clock that
 * steps back changes nothing. Only the driver moves it.
 */
final class IdClock {
  static final long NANOS_PER_MILLI = 1_000_000;

  final LongSupplier wall;
  private volatile long anchorNanos;

  IdClock(LongSupplier wall) {
    this.wall = wall;
    anchor();
  }

  /** Reads the wall clock first: a pause then leaves ID time behind, and never ahead. */
  void anchor() {
    anchorNanos = wall.getAsLong() * NANOS_PER_MILLI - System.nanoTime();
  }

  long now() {
    return nowNanos() / NANOS_PER_MILLI;
  }

  /** How far the wall clock is ahead of ID time. */
  long wallLead() {
    return wall.getAsLong() - now();
  }

  void jump(long step) {
    long moved = anchorNanos + step * NANOS_PER_MILLI;
    anchorNanos = moved;
  }

  /** Sleeps through an interrupt too, and keeps the thread's interrupt status. */
  void await(long due) {
    boolean interrupted = false;
    for (long left; (left = due * NANOS_PER_MILLI - nowNanos()) > 0; ) {
      interrupted |= Thread.interrupted();
      LockSupport.parkNanos(left);
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private long nowNanos() {
    return anchorNanos + System.nanoTime();
  }
}
