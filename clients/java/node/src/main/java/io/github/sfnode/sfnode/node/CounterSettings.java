package io.github.sfnode.sfnode.node;

import java.util.Objects;

/** How a declared counter is created and served. It is immutable. */
public final class CounterSettings {
  static final int DEFAULT_STEP = 1000;
  static final int MAX_STEP = 1_000_000;

  /** Those of a counter that is not declared, and so is never created. */
  static final CounterSettings UNDECLARED = new CounterSettings(0, DEFAULT_STEP, false);

  final long start;
  final int step;
  final boolean strict;

  private CounterSettings(long start, int step, boolean strict) {
    this.start = start;
    this.step = step;
    this.strict = strict;
  }

  /** Returns a start of 1 and a step of 1,000, without strict mode. */
  public static CounterSettings defaults() {
    return new CounterSettings(1, DEFAULT_STEP, false);
  }

  /** Sets the first ID, 1 or more. A counter that exists keeps its value. */
  public CounterSettings start(long start) {
    Options.require(
        1 <= start && start < Long.MAX_VALUE, "the start is " + start + "; want 1 to 2^63-2");
    return new CounterSettings(start, step, strict);
  }

  /**
   * Sets the least that a node takes at a time, up to 1,000,000. One that exists keeps its step.
   */
  public CounterSettings step(int step) {
    Options.require(1 <= step && step <= MAX_STEP, "the step is " + step + "; want 1 to 1000000");
    return new CounterSettings(start, step, strict);
  }

  /**
   * Buffers nothing. Each call waits for a write that begins after it, so that IDs increase across
   * all strict nodes. Calls that wait together share that write.
   */
  public CounterSettings strict(boolean strict) {
    return new CounterSettings(start, step, strict);
  }

  @Override
  public boolean equals(Object other) {
    if (!(other instanceof CounterSettings)) {
      return false;
    }
    CounterSettings that = (CounterSettings) other;
    return start == that.start && step == that.step && strict == that.strict;
  }

  @Override
  public int hashCode() {
    return Objects.hash(start, step, strict);
  }

  @Override
  public String toString() {
    return start == 0 ? "no settings" : "start " + start + ", step " + step + ", strict " + strict;
  }
}
