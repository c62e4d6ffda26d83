package io.github.sfnode.sfnode;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.sfnode.sfnode.SfnodeException.Reason;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;

/** What the tests share. */
final class Calls {
  /** Long enough for whatever should happen, on a busy machine. */
  static final Duration PATIENCE = Duration.ofSeconds(40);

  private Calls() {}

  /** A client that neither times out, nor asks a second daemon, nor drops IDs, by accident. */
  static SfnodeClient.Builder patient(String... urls) {
    return SfnodeClient.builder(urls).timeout(PATIENCE).failoverAfter(PATIENCE).maxAge(PATIENCE);
  }

  static SfnodeException assertFails(Reason reason, LongSupplier ids) {
    SfnodeException error = assertThrows(SfnodeException.class, ids::getAsLong);
    assertEquals(reason, error.reason(), error.getMessage());
    return error;
  }

  static void assertContains(String text, String part) {
    assertTrue(text.contains(part), () -> "no \"" + part + "\" in: " + text);
  }

  static void eventually(String what, BooleanSupplier condition) throws InterruptedException {
    long began = System.nanoTime();
    while (!condition.getAsBoolean()) {
      assertTrue(System.nanoTime() - began < PATIENCE.toNanos(), "still waiting until " + what);
      Thread.sleep(5);
    }
  }

  static <T> List<Future<T>> inThreads(int threads, Callable<T> task) {
    List<Future<T>> results = new ArrayList<>();
    for (int i = 0; i < threads; i++) {
      FutureTask<T> result = new FutureTask<>(task);
      Thread thread = new Thread(result);
      thread.setDaemon(true);
      thread.start();
      results.add(result);
    }
    return results;
  }

  /** Calls until one call succeeds. */
  static long firstId(LongSupplier ids) throws InterruptedException {
    long began = System.nanoTime();
    while (true) {
      try {
        return ids.getAsLong();
      } catch (SfnodeException e) {
        assertTrue(System.nanoTime() - began < PATIENCE.toNanos(), e::getMessage);
        Thread.sleep(5);
      }
    }
  }

  static String repeat(String text, int times) {
    return String.join("", Collections.nCopies(times, text));
  }

  static long[] take(LongSupplier ids, int count) {
    long[] taken = new long[count];
    for (int i = 0; i < count; i++) {
      taken[i] = ids.getAsLong();
    }
    return taken;
  }

  /** Returns all the IDs, sorted, having checked that they are positive and differ. */
  static long[] distinct(List<Future<long[]>> results)
      throws InterruptedException, ExecutionException {
    LongStream all = LongStream.empty();
    for (Future<long[]> result : results) {
      all = LongStream.concat(all, LongStream.of(result.get()));
    }
    long[] sorted = all.sorted().toArray();
    assertTrue(sorted[0] > 0, "an ID is not positive");
    for (int i = 1; i < sorted.length; i++) {
      assertTrue(sorted[i - 1] != sorted[i], "an ID was handed out twice");
    }
    return sorted;
  }
}
