package io.github.sfnode.sfnode.node;

import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs on a thread of its own, so that a blocked appender holds up no renewal. */
final class Log {
  private static final Logger LOGGER = LoggerFactory.getLogger(SfnodeNode.class);

  /** So many lines wait for the logger. Later ones are dropped. */
  private static final int BACKLOG = 256;

  private final String suffix;
  private final ExecutorService writer =
      new ThreadPoolExecutor(
          0,
          1,
          1,
          TimeUnit.SECONDS,
          new ArrayBlockingQueue<>(BACKLOG),
          Threads.named("log"),
          new ThreadPoolExecutor.DiscardPolicy());

  Log(String cluster, String name) {
    suffix = " (cluster " + Json.quote(cluster) + ", node " + Json.quote(name) + ")";
  }

  void info(String message) {
    write(LOGGER::info, message);
  }

  void warn(String message) {
    write(LOGGER::warn, message);
  }

  void error(String message) {
    write(LOGGER::error, message);
  }

  private void write(Consumer<String> level, String message) {
    writer.execute(() -> level.accept(message + suffix));
  }

  void close() {
    Threads.stop(writer);
  }
}
