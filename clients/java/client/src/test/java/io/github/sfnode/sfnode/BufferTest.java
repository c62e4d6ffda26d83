package io.github.sfnode.sfnode;

import static io.github.sfnode.sfnode.Calls.assertFails;
import static io.github.sfnode.sfnode.Calls.eventually;
import static io.github.sfnode.sfnode.Calls.patient;
import static io.github.sfnode.sfnode.Calls.take;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.sfnode.sfnode.SfnodeException.Reason;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class BufferTest {
  @Test
  void aBurstTakesFewRequestsAndWastesInProportion() throws IOException {
    try (StubDaemon daemon = new StubDaemon();
        SfnodeClient client = patient(daemon.url()).build()) {
      long[] ids = take(() -> client.segment("orders").getAsLong(), 5000);
      assertArrayEquals(LongStream.rangeClosed(1, 5000).toArray(), ids);
      assertTrue(daemon.requests.size() < 200, daemon.requests.size() + " requests");
      assertTrue(daemon.issued.get() <= 4 * 5000, daemon.issued + " IDs were fetched");
    }
  }

  @Test
  void fetchesBeforeTheBufferIsEmpty() throws Exception {
    try (StubDaemon daemon = new StubDaemon();
        SfnodeClient client = patient(daemon.url()).build()) {
      LongSupplier ids = client.snowflake();
      long last = take(ids, 1000)[999];
      // Stop one short of the end of a batch, whose size only the daemon knows.
      while (last != daemon.issued.get() - 1 && last < 2000) {
        last = ids.getAsLong();
      }
      long taken = last;
      eventually("more is fetched with no call waiting", () -> daemon.issued.get() > taken + 1);
    }
  }

  @Test
  void staleIdsAreDroppedAndAnIdleClientTakesNone() throws Exception {
    Duration maxAge = Duration.ofMillis(200);
    try (StubDaemon daemon = new StubDaemon();
        SfnodeClient client = patient(daemon.url()).maxAge(maxAge).build()) {
      LongSupplier ids = client.segment("orders");
      while (ids.getAsLong() == daemon.issued.get()) {
        // until some are buffered
      }
      int requests = daemon.requests.size();
      long issued = daemon.issued.get();
      Thread.sleep(5 * maxAge.toMillis());
      assertTrue(daemon.requests.size() <= requests + 1, "more than the fetch under way");
      assertTrue(ids.getAsLong() > issued, "a stale ID was handed out");
    }
  }

  @Test
  void busyThreadsGetEachIdOnceAndNoneAfterAPause() throws Exception {
    try (StubDaemon daemon = new StubDaemon();
        SfnodeClient client = patient(daemon.url()).maxAge(Duration.ofSeconds(1)).build()) {
      LongSupplier ids = client.snowflake();
      assertEquals(400_000, Calls.distinct(Calls.inThreads(4, () -> take(ids, 100_000))).length);
      long issued = daemon.issued.get();
      Thread.sleep(1100);
      assertTrue(ids.getAsLong() > issued, "a stale ID was handed out");
    }
  }

  @Test
  void aTrickleLeavesNoGaps() throws Exception {
    try (StubDaemon daemon = new StubDaemon();
        SfnodeClient client = patient(daemon.url()).maxAge(Duration.ofMillis(10)).build()) {
      for (long want = 1; want <= 5; want++) {
        assertEquals(want, client.segment("orders").getAsLong());
        Thread.sleep(20);
      }
      assertEquals(5, daemon.issued.get());
    }
  }

  @Test
  void aDaemonSlowerThanMaxAgeStillServesEveryCaller() throws Exception {
    try (StubDaemon daemon = new StubDaemon();
        SfnodeClient client = patient(daemon.url()).maxAge(Duration.ofMillis(1)).build()) {
      daemon.script =
          count -> {
            Thread.sleep(10);
            return daemon.issue(count);
          };
      assertEquals(
          80, Calls.distinct(Calls.inThreads(16, () -> take(client.snowflake(), 5))).length);
    }
  }

  @Test
  void aCounterIsUsedToItsLastId() throws IOException {
    useUpACounter(0);
    useUpACounter(1000);
  }

  private static void useUpACounter(int reserve) throws IOException {
    try (StubDaemon daemon = new StubDaemon();
        SfnodeClient client = patient(daemon.url()).segmentReserve("orders", reserve).build()) {
      daemon.script =
          count ->
              daemon.issued.get() + count > 100
                  ? StubDaemon.problem(503, "exhausted")
                  : daemon.issue(count);
      assertEquals(100, take(client.segment("orders"), 100)[99]);
      assertEquals("exhausted", assertFails(Reason.REFUSED, client.segment("orders")).code().get());
    }
  }

  @Test
  void aReserveOutlastsAnOutageAndFillsAgain() throws Exception {
    int reserve = 2 * Demand.MAX_BATCH + 1;
    try (StubDaemon daemon = new StubDaemon();
        SfnodeClient client =
            patient(daemon.url())
                .maxAge(Duration.ofMillis(1))
                .segmentReserve("orders", reserve)
                .build()) {
      LongSupplier ids = client.segment("orders");
      assertEquals(1, ids.getAsLong());
      eventually("the reserve fills", () -> daemon.issued.get() > reserve);

      daemon.script = count -> StubDaemon.problem(502, "unavailable", "Retry-After: 0");
      assertArrayEquals(LongStream.rangeClosed(2, reserve + 1).toArray(), take(ids, reserve));
      assertTrue(
          daemon.issued.get() <= 1 + reserve + reserve / 10, daemon.issued + " were fetched");

      daemon.script = daemon::issue;
      assertEquals(reserve + 2, ids.getAsLong());
      eventually("it fills again", () -> daemon.issued.get() > 2L * reserve);
    }
  }

  @Test
  void strictSuppliersAskOnceForEachId() throws IOException {
    try (StubDaemon daemon = new StubDaemon();
        SfnodeClient client = patient(daemon.url()).build()) {
      for (LongSupplier ids : Arrays.asList(client.sequence("a"), client.unbufferedSegment("a"))) {
        for (int i = 0; i < 10; i++) {
          assertEquals(daemon.issued.get() + 1, ids.getAsLong());
        }
      }
      assertEquals(20, daemon.requests.size());
      assertEquals(20, daemon.issued.get());
    }
  }
}
