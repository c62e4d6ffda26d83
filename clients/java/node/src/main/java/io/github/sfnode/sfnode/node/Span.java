package io.github.sfnode.sfnode.node;

/** The time from {@code from} up to, but not including, {@code until}. */
final class Span {
  static final Span NONE = new Span(0, 0);

  final long from;
  final long until;

  Span(long from, long until) {
    this.from = from;
    this.until = until;
  }

  boolean isNone() {
    return from == 0 && until == 0;
  }
}
