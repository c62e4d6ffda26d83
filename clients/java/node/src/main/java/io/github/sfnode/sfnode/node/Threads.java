package io.github.sfnode.sfnode.node;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadFactory;

/** A node's threads, which never keep the JVM running. */
final class Threads {
  private Threads() {}

  static ThreadFactory named(String job) {
    return work -> {
      Thread thread = new Thread(work, "sfnode-" + job);
      thread.setDaemon(true);
      return thread;
    };
  }

  /** Gives the work 1 s to finish, and 1 s more after an interrupt. */
  static void stop(ExecutorService threads) {
    threads.shutdown();
    try {
      if (!threads.awaitTermination(1, SECONDS)) {
        threads.shutdownNow();
        threads.awaitTermination(1, SECONDS);
      }
    } catch (InterruptedException e) {
      threads.shutdownNow();
      Thread.currentThread().interrupt();
    }
  }
}
