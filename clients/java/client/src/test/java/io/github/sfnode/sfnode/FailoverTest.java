package io.github.sfnode.sfnode;

import static io.github.sfnode.sfnode.Calls.assertContains;
import static io.github.sfnode.sfnode.Calls.assertFails;
import static io.github.sfnode.sfnode.Calls.eventually;
import static io.github.sfnode.sfnode.Calls.patient;
import static io.github.sfnode.sfnode.StubDaemon.HANG_UP;
import static io.github.sfnode.sfnode.StubDaemon.problem;
import static io.github.sfnode.sfnode.StubDaemon.reply;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.sfnode.sfnode.SfnodeException.Reason;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class FailoverTest {
  private static final String WRONG_ID = "{\"ids\":[\"666\"]}";
  private static final String CUT_SHORT =
      "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n" + WRONG_ID;

  private StubDaemon first;
  private StubDaemon second;

  @BeforeEach
  void start() throws IOException {
    first = new StubDaemon();
    second = new StubDaemon();
  }

  @AfterEach
  void stop() throws IOException {
    first.close();
    second.close();
  }

  private SfnodeClient.Builder both() {
    return patient(first.url(), second.url());
  }

  @Test
  void aBadReplyNeverGivesAnId() {
    List<String> replies =
        Arrays.asList(
            HANG_UP,
            "-ERR not HTTP\r\n\r\n" + HANG_UP,
            CUT_SHORT + HANG_UP,
            "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nf\r\n"
                + WRONG_ID
                + "\r\n"
                + HANG_UP,
            "HTTP/1.0 200 OK\r\n\r\n{\"ids\":[\"66" + HANG_UP,
            reply(200, "666"),
            reply(200, WRONG_ID + Calls.repeat(" ", 100_000)),
            reply(206, WRONG_ID),
            reply(302, WRONG_ID, "Location: " + first.url() + "/v1/ids?count=1"),
            reply(502, "<html>"),
            problem(404, "not_found"),
            problem(503, "shutting_down", "Retry-After: 1"));
    try (SfnodeClient client = both().build()) {
      for (int i = 0; i < replies.size(); i++) {
        String bad = replies.get(i);
        first.script = count -> bad;
        first.requests.clear();
        assertEquals(i + 1, client.sequence("s" + i).getAsLong(), "reply " + i);
        assertFalse(first.requests.isEmpty());
      }
    }
  }

  @Test
  void aRewindStopsTheCounterUntilItIsRaised() throws InterruptedException {
    try (SfnodeClient client = both().segmentReserve("orders", 1000).build()) {
      LongSupplier orders = client.segment("orders");
      assertEquals(1, orders.getAsLong());
      assertEquals(2, orders.getAsLong()); // so the reserve has arrived, and was not only sent
      assertTrue(first.issued.get() > 1000);
      first.script = count -> problem(503, "rewound");
      assertFails(Reason.REFUSED, client.unbufferedSegment("orders"));
      first.script = first::issue;
      assertContains(assertFails(Reason.REFUSED, orders).getMessage(), "rewound");
      assertFails(Reason.REFUSED, client.unbufferedSegment("orders"));
      assertTrue(client.segment("other").getAsLong() > 0);

      // A daemon that forgot the rewind.
      first.issued.set(500);
      eventually(
          "the daemon is asked again",
          () -> assertFails(Reason.REFUSED, orders).getMessage().contains("gave 501; raise it"));

      first.issued.set(5000);
      assertEquals(5001, Calls.firstId(orders));
      assertTrue(second.requests.isEmpty());
    }
  }

  @Test
  void leavesADaemonThatHangsAndStaysAway() throws InterruptedException {
    for (String beforeHanging : Arrays.asList("", CUT_SHORT)) {
      first.script = count -> beforeHanging;
      try (SfnodeClient client = both().failoverAfter(Duration.ofMillis(500)).build()) {
        assertEquals(second.issued.get() + 1, client.sequence("s").getAsLong());
        int asked = second.requests.size();
        first.script = count -> reply(200, WRONG_ID);
        assertTrue(client.sequence("s").getAsLong() > 0);
        eventually("the second daemon is asked first", () -> second.requests.size() > asked);
      }
    }
  }

  @Test
  void dropsTheConnectionOfAReplyThatStalls() throws InterruptedException {
    first.script = count -> CUT_SHORT;
    CountDownLatch stalled = new CountDownLatch(1);
    second.script =
        count -> {
          stalled.await();
          return second.issue(count);
        };
    // On Java 8, the connection lasts until the timeout.
    Duration timeout = Calls.PATIENCE.dividedBy(10);
    try (SfnodeClient client =
        both().timeout(timeout).failoverAfter(Duration.ofMillis(1)).build()) {
      Calls.inThreads(1, client.sequence("s")::getAsLong);
      eventually("the first daemon is asked", () -> !first.requests.isEmpty());
      stalled.countDown();
      eventually("its connection is closed", () -> first.connections.get() == 0);
    }
  }

  @Test
  void aSlowReplyStillCounts() {
    second.script = count -> "";
    first.script =
        count -> {
          eventually("the second daemon is asked", () -> !second.requests.isEmpty());
          return first.issue(count);
        };
    try (SfnodeClient client = both().failoverAfter(Duration.ofMillis(1)).build()) {
      assertEquals(1, client.snowflake().getAsLong());
    }
  }

  @Test
  void aLoneUrlGetsASecondConnection() {
    CountDownLatch hung = new CountDownLatch(1);
    first.script =
        count -> {
          synchronized (hung) {
            boolean isFirst = hung.getCount() == 1;
            hung.countDown();
            return isFirst ? "" : first.issue(count);
          }
        };
    try (SfnodeClient client = patient(first.url()).failoverAfter(Duration.ofMillis(50)).build()) {
      assertEquals(1, client.snowflake().getAsLong());
    }
  }

  @Test
  void waitsAsRetryAfterSays() {
    first.script = count -> problem(503, "refused");
    second.script =
        count -> {
          second.script = second::issue;
          return problem(503, "overloaded", "Retry-After: 1");
        };
    try (SfnodeClient client = both().build()) {
      long began = System.nanoTime();
      assertEquals(1, client.snowflake().getAsLong());
      assertTrue(System.nanoTime() - began >= Duration.ofSeconds(1).toNanos());
      assertEquals(1, first.requests.size(), "a daemon that refused was asked again");
    }
  }

  @Test
  void aRefusalByAllSaysWhyAndDoesNotStick() {
    first.script = count -> problem(404, "not_found");
    second.script =
        count -> reply(401, "{\"code\":\"unauthorized\",\"error\":\"s3cret\\nis wrong\"}");
    try (SfnodeClient client = both().token("\uFEFFs3cret\r\n").clientName("shop").build()) {
      SfnodeException error = assertFails(Reason.REFUSED, client.segment("a b"));
      assertEquals(
          "every daemon refused /v1/segment/a%20b: "
              + first.url()
              + ": HTTP 404 not_found: it is not_found; "
              + second.url()
              + ": HTTP 401 unauthorized: *** is wrong",
          error.getMessage());
      assertEquals("not_found", error.code().get());
      assertContains(first.requests.get(0), "Authorization: Bearer s3cret\n");
      assertContains(first.requests.get(0), "X-Sfnode-Client: shop");

      second.script = second::issue;
      assertEquals(1, client.segment("a b").getAsLong());
    }
  }

  @Test
  void aTroubleThatDaemonsShareIsSaidOnce() {
    first.script = count -> problem(404, "not_found");
    second.script = first.script;
    try (SfnodeClient client = both().build()) {
      assertEquals(
          "every daemon refused /v1/segment/a: "
              + first.url()
              + ", "
              + second.url()
              + ": HTTP 404 not_found: it is not_found",
          assertFails(Reason.REFUSED, client.segment("a")).getMessage());
    }
  }

  @Test
  void aTimeoutNamesEachDaemonsTrouble() throws InterruptedException {
    first.script = count -> "";
    second.script = count -> problem(503, "unavailable", "Retry-After: 1");
    try (SfnodeClient client = both().timeout(Duration.ofMillis(500)).build()) {
      String want =
          "no daemon served /v1/ids within 500 ms: "
              + first.url()
              + ": no reply; "
              + second.url()
              + ": HTTP 503 unavailable: it is unavailable";
      eventually(
          want,
          () -> assertFails(Reason.UNAVAILABLE, client.snowflake()).getMessage().equals(want));
    }
  }
}
