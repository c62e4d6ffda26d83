package io.github.sfnode.sfnode.node;

/** What a node's journal says at its start. */
final class Past {
  /** The last holder's reservation. */
  Span span = Span.NONE;

  int worker;

  /** When the last holder last wrote it. */
  long renewedAt;

  /** Set for a strict hand-over that fits the node's options. Only then do the rest count. */
  boolean offered;

  /** The latest that the last holder's ID time can be by now. */
  long line;

  long wall;

  /** The last holder's. */
  long floor;
}
