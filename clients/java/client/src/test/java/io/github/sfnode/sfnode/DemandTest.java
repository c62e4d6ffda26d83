package io.github.sfnode.sfnode;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class DemandTest {
  private static final long SECOND = 1_000_000_000;

  /** Returns the batch that follows one of lastBatch, with maxAge at 1 s. */
  private static int next(int lastBatch, int calls, long elapsed, int waiting) {
    Demand demand = new Demand(SECOND, 0);
    demand.requested(lastBatch, -SECOND);
    demand.called(calls);
    return demand.batch(waiting, 0, elapsed - SECOND);
  }

  @Test
  void coversAQuarterOfMaxAge() {
    assertEquals(250, next(1000, 500, SECOND / 2, 0));
  }

  @Test
  void atMostDoubles() {
    assertEquals(16, next(8, 8, 1, 0));
    assertEquals(Demand.MAX_BATCH, next(40_000, 40_000, 1, 0));
  }

  @Test
  void prefetchesNothingForATrickleOrAfterAPause() {
    assertEquals(0, next(1, 1, SECOND / 2, 0));
    assertEquals(1, next(50_000, 20_000, 2 * SECOND, 1));
  }

  @Test
  void coversAllWhoWait() {
    assertEquals(64, next(1, 64, SECOND, 64));
  }
}
