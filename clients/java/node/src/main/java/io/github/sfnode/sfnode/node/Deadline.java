package io.github.sfnode.sfnode.node;

/** A moment on the monotonic clock. */
final class Deadline {
  private final long nanos;

  private Deadline(long nanos) {
    this.nanos = nanos;
  }

  static Deadline in(long millis) {
    return new Deadline(System.nanoTime() + millis * IdClock.NANOS_PER_MILLI);
  }

  Deadline atMost(long millis) {
    return millis < left() ? in(millis) : this;
  }

  /** Rounds up, so that a wait of this length reaches the deadline. */
  long left() {
    return Math.max(0, -Math.floorDiv(System.nanoTime() - nanos, IdClock.NANOS_PER_MILLI));
  }

  boolean passed() {
    return left() == 0;
  }
}
