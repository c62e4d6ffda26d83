package io.github.sfnode.sfnode;

import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * What the client knows about a counter whose store lost writes, and when it may go on. It reads no
 * clock.
 */
final class Rewinds {
  /** Longer than daemons need to learn of a rewind from each other. Until then, some repeat IDs. */
  static final long HOLD_NANOS = SECONDS.toNanos(5);

  private volatile int count;
  private SfnodeException last;
  private long lastAt;
  private long highest;
  private long highestBeforeLast;

  /** IDs may be used only while this is what it was when they were requested. */
  int count() {
    return count;
  }

  synchronized void report(SfnodeException rewind, long now) {
    last = rewind;
    lastAt = now;
    highestBeforeLast = highest;
    count++;
  }

  /** Returns the count, or throws if it is too soon after a rewind to ask a daemon. */
  synchronized int beforeRequest(long now) {
    if (last != null && now - lastAt < HOLD_NANOS) {
      throw last.copy();
    }
    return count;
  }

  synchronized void checkNoneSince(int countAtRequest) {
    if (count != countAtRequest) {
      throw last.copy();
    }
  }

  /** Takes note of a reply's sorted IDs, or refuses them if the counter was not raised enough. */
  synchronized void accept(long[] ids) throws Failure {
    if (ids[0] <= highestBeforeLast) {
      String message =
          "the counter was rewound, and gave "
              + ids[0]
              + "; raise it above "
              + highestBeforeLast
              + ", which this client has already received";
      throw new Failure(message, Failure.REWOUND, null, null);
    }
    highest = Math.max(highest, ids[ids.length - 1]);
  }
}
