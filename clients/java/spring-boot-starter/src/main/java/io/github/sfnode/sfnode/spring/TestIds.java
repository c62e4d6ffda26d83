package io.github.sfnode.sfnode.spring;

import io.github.sfnode.sfnode.Layout;
import java.util.concurrent.atomic.AtomicLong;

/** IDs for the test profile. They look like real ones, but are unique only in this JVM. */
final class TestIds implements SfnodeIds {
  /** Shared, since the contexts of one test run often share a database. */
  private static final AtomicLong LAST = new AtomicLong();

  private static final long EPOCH_MILLIS = Layout.parse("twitter").epoch().toEpochMilli();
  private static final int TIME_SHIFT = 22;

  @Override
  public long nextId() {
    long now = (System.currentTimeMillis() - EPOCH_MILLIS) << TIME_SHIFT;
    return LAST.updateAndGet(last -> Math.max(last + 1, now));
  }
}
