package io.github.sfnode.sfnode;

import static io.github.sfnode.sfnode.Calls.assertFails;
import static io.github.sfnode.sfnode.Calls.eventually;
import static io.github.sfnode.sfnode.Calls.patient;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.toList;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.sfnode.sfnode.SfnodeException.Reason;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Every way in which a wait for a silent daemon ends, with a buffer and without. */
class WaitingTest {
  /** Well short of the patient client's timeout. */
  private static final long SOON_SECONDS = Calls.PATIENCE.getSeconds() / 2;

  private StubDaemon daemon;

  @BeforeEach
  void start() throws IOException {
    daemon = new StubDaemon();
    daemon.script = count -> "";
  }

  @AfterEach
  void stop() throws IOException {
    daemon.close();
  }

  private static List<LongSupplier> suppliers(SfnodeClient client) {
    return Arrays.asList(client.snowflake(), client.sequence("s"));
  }

  @Test
  void timesOutAndThenRecovers() throws Exception {
    Duration timeout = Duration.ofMillis(300);
    try (SfnodeClient client = patient(daemon.url()).timeout(timeout).build()) {
      for (LongSupplier ids : suppliers(client)) {
        long began = System.nanoTime();
        for (Future<SfnodeException> call :
            Calls.inThreads(4, () -> assertFails(Reason.UNAVAILABLE, ids))) {
          call.get(SOON_SECONDS, SECONDS);
        }
        assertTrue(System.nanoTime() - began >= timeout.toNanos());
      }
      daemon.script = daemon::issue;
      for (LongSupplier ids : suppliers(client)) {
        assertTrue(Calls.firstId(ids) > 0);
      }
    }
  }

  @Test
  void anInterruptEndsTheWaitAndIsKept() throws Exception {
    try (SfnodeClient client = patient(daemon.url()).build()) {
      for (LongSupplier ids : suppliers(client)) {
        daemon.requests.clear();
        FutureTask<Boolean> stillInterrupted =
            new FutureTask<>(
                () -> {
                  assertFails(Reason.INTERRUPTED, ids);
                  return Thread.interrupted();
                });
        Thread caller = new Thread(stillInterrupted);
        caller.start();
        eventually("the daemon is asked", () -> !daemon.requests.isEmpty());
        caller.interrupt();
        assertTrue(stillInterrupted.get(SOON_SECONDS, SECONDS));
      }
    }
  }

  @Test
  void closeEndsWaitsForRepliesAndForRetries() throws Exception {
    for (String reply :
        Arrays.asList("", StubDaemon.problem(503, "unavailable", "Retry-After: 999"))) {
      daemon.script = count -> reply;
      daemon.requests.clear();
      SfnodeClient client = patient(daemon.url()).build();
      List<Future<SfnodeException>> calls =
          suppliers(client).stream()
              .map(ids -> Calls.inThreads(1, () -> assertFails(Reason.CLOSED, ids)).get(0))
              .collect(toList());
      eventually("both have asked", () -> daemon.requests.size() >= 2);
      client.close();
      for (Future<SfnodeException> call : calls) {
        call.get(SOON_SECONDS, SECONDS);
      }
    }
  }

  @Test
  void threadsAreDaemonsAndEndAfterClose() throws InterruptedException {
    daemon.script = daemon::issue;
    SfnodeClient client = patient(daemon.url()).build();
    Calls.take(client.snowflake(), 100);
    assertFalse(clientThreads().isEmpty());
    assertTrue(clientThreads().stream().allMatch(Thread::isDaemon));

    client.close();
    client.close();
    suppliers(client).forEach(ids -> assertFails(Reason.CLOSED, ids));
    eventually("the threads end", () -> clientThreads().isEmpty());
    eventually(
        "the connections close",
        () -> {
          System.gc();
          return daemon.connections.get() == 0;
        });
    assertFails(Reason.CLOSED, client.snowflake()); // the client was reachable all along
  }

  private static List<Thread> clientThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().equals("sfnode-client"))
        .collect(toList());
  }
}
