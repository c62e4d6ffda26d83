import io.github.sfnode.sfnode.SfnodeClient;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;

/**
 * Prints how many IDs a second one client with default settings hands out, after a warm-up of the
 * same length, up to 3 s. Any failed call ends it with status 1.
 *
 * <pre>java -cp sfnode-client.jar Throughput.java URL[,URL...] THREADS SECONDS [SEGMENT]</pre>
 */
final class Throughput {
  private static final int MAX_WARM_UP_SECONDS = 3;

  private Throughput() {}

  public static void main(String[] args) throws InterruptedException, ExecutionException {
    if (args.length < 3 || args.length > 4 || !isCount(args[1]) || !isCount(args[2])) {
      System.err.println("usage: Throughput URL[,URL...] THREADS SECONDS [SEGMENT]");
      System.err.println("THREADS and SECONDS are from 1 to 9999.");
      System.exit(2);
    }
    int threads = Integer.parseInt(args[1]);
    int seconds = Integer.parseInt(args[2]);
    try (SfnodeClient client = SfnodeClient.builder(args[0]).clientName("throughput").build()) {
      LongSupplier ids = args.length == 4 ? client.segment(args[3]) : client.snowflake();
      measure(ids, threads, Math.min(seconds, MAX_WARM_UP_SECONDS));
      System.out.println(measure(ids, threads, seconds) + " IDs/s");
    }
  }

  private static boolean isCount(String text) {
    return text.matches("[1-9]\\d{0,3}");
  }

  private static long measure(LongSupplier ids, int threads, int seconds)
      throws InterruptedException, ExecutionException {
    AtomicBoolean stop = new AtomicBoolean();
    Callable<Long> takeIds =
        () -> {
          long taken = 0;
          for (; !stop.get(); taken++) {
            ids.getAsLong();
          }
          return taken;
        };
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    List<Future<Long>> counts = new ArrayList<>();
    long began = System.nanoTime();
    for (int i = 0; i < threads; i++) {
      counts.add(pool.submit(takeIds));
    }
    pool.shutdown();
    pool.awaitTermination(seconds, TimeUnit.SECONDS); // early only if every thread has failed
    stop.set(true);
    long total = 0;
    for (Future<Long> count : counts) {
      total += count.get();
    }
    return Math.round(total * 1e9 / (System.nanoTime() - began));
  }
}
