package io.github.sfnode.sfnode.spring;

import io.github.sfnode.sfnode.Layout;
import io.github.sfnode.sfnode.NumbersFormat;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;

/** IDs for tests and laptops. They look like real ones, but are unique only in this JVM. */
final class LocalSource implements Source {
  private static final Layout LAYOUT = Layout.parse("twitter");

  // These are shared, since the contexts of one test run often share a database.
  private static final AtomicLong LAST = new AtomicLong();
  private static final Properties COUNTS = new Properties();

  private final Declarations declared;

  /** Keeps the counts for a database that outlasts the JVM. It is null in tests. */
  private final Path file;

  LocalSource(Declarations declared, Path file) {
    this.declared = declared;
    this.file = file;
  }

  @Override
  public long nextId() {
    long now = LAYOUT.firstIdAt(Instant.now());
    return LAST.updateAndGet(last -> Math.max(last + 1, now));
  }

  @Override
  public long nextId(String counter) {
    return count(counter, declared.settings(counter).getStart());
  }

  @Override
  public String nextNumber(String number, String key) {
    NumbersFormat.Series series = declared.format(number).series(Instant.now(), key);
    return series.number(count(series.counter(), 1));
  }

  private long count(String counter, long start) {
    synchronized (COUNTS) {
      try {
        return file == null ? advance(COUNTS, counter, start) : advanceFile(counter, start);
      } catch (IOException e) {
        throw new UncheckedIOException("cannot keep the counters in " + file, e);
      }
    }
  }

  private long advanceFile(String counter, long start) throws IOException {
    Files.createDirectories(file.getParent());
    try (FileChannel channel =
        FileChannel.open(
            file, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      channel.lock(); // until it is closed
      Properties counts = new Properties();
      counts.load(Channels.newInputStream(channel));
      long next = advance(counts, counter, start);
      ByteArrayOutputStream text = new ByteArrayOutputStream();
      counts.store(text, null);
      channel.truncate(channel.write(ByteBuffer.wrap(text.toByteArray()), 0));
      return next;
    }
  }

  private static long advance(Properties counts, String counter, long start) {
    long next = Math.max(start, Long.parseLong(counts.getProperty(counter, "0")) + 1);
    counts.setProperty(counter, Long.toString(next));
    return next;
  }

  @Override
  public void close() {}
}
