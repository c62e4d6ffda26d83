package io.github.sfnode.sfnode.node;

import io.github.sfnode.sfnode.Layout;

/** The worker IDs from first to last, both included. */
final class Range {
  final long first;
  final long last;

  Range(long first, long last) {
    this.first = first;
    this.last = last;
  }

  static Range of(Json json) {
    return new Range(json.number("first", 0), json.number("last", -1));
  }

  static Range allOf(Layout layout) {
    return new Range(0, (1L << layout.workerBits()) - 1);
  }

  Json toJson() {
    return new Json().put("first", first).put("last", last);
  }

  long size() {
    return last - first + 1;
  }

  boolean contains(long worker) {
    return first <= worker && worker <= last;
  }

  /** Counts from the first, and wraps around. */
  int at(long number) {
    return (int) (first + number % size());
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Range && ((Range) other).first == first && ((Range) other).last == last;
  }

  @Override
  public int hashCode() {
    return Long.hashCode(31 * first + last);
  }

  @Override
  public String toString() {
    return first + "-" + last;
  }
}
