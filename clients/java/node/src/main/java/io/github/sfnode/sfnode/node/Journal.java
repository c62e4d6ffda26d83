package io.github.sfnode.sfnode.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import java.util.zip.CRC32;

/**
 * One holder's small entry on its host, as in the Go package internal/journal. It knows nothing of
 * what an entry means. It is safe for concurrent use. Only its own thread writes, because an
 * interrupt would close the lock's channel, and because a disk may hang.
 */
final class Journal {
  /** The most bytes in an entry's file. */
  static final int MAX_SIZE = 4 << 20;

  /** The longest that a caller waits for the disk. */
  private static final long PATIENCE = 1000;

  /** The directories whose trouble has been logged. */
  private static final Set<Path> WARNED = ConcurrentHashMap.newKeySet();

  /** What the next holder may do with an entry. */
  enum Purpose {
    EVIDENCE,
    HAND_OVER
  }

  /** What the last holder left in this place, or null. Each write replaces it. */
  final Json found;

  /**
   * Whether {@link #found} is the last word of a holder that has ended, meant as a hand-over, from
   * this boot and this very file. Nobody else inherits it.
   */
  final boolean heir;

  private final Path folder;
  private final Json subject;
  private final Log log;

  /** Null if nothing can be written. */
  private final JournalSlot slot;

  private final AtomicReference<Runnable> pending = new AtomicReference<>();
  private final ExecutorService writer =
      new ThreadPoolExecutor(
          0, 1, 10, SECONDS, new LinkedBlockingQueue<>(), Threads.named("journal"));

  /**
   * Takes a free place, or warns once and keeps nothing. A null directory turns the journal off.
   *
   * @param kind is a word such as "node"
   */
  Journal(Path directory, String kind, String store, String cluster, Log log) {
    this.log = log;
    subject = new Json().put("kind", kind).put("store", store).put("cluster", cluster);
    String name = kind + "-" + Origin.sha256(store + "\n" + cluster).substring(0, 16);
    folder = directory == null ? null : directory.resolve("journal").resolve(name);
    JournalSlot taken = null;
    try {
      taken = folder == null ? null : JournalSlot.take(folder);
    } catch (IOException | SecurityException e) {
      warnOnce(e);
    }
    slot = taken;
    found = slot == null ? null : decode(slot.found);
    heir = found != null && slot.inherited;
  }

  /** Returns the user's state directory for sfnode, the same as a Go program's. */
  static Path defaultDirectory() {
    String local = System.getenv("LOCALAPPDATA");
    if (local != null && System.getProperty("os.name").startsWith("Windows")) {
      return Paths.get(local, "sfnode");
    }
    Path state = Paths.get(System.getenv().getOrDefault("XDG_STATE_HOME", ""));
    if (state.isAbsolute()) {
      return state.resolve("sfnode");
    }
    // The JVM's user.home is "?" for a user without a name, which is no directory to write to.
    String home = System.getenv().getOrDefault("HOME", System.getProperty("user.home"));
    return Paths.get("/").resolve(home).resolve(".local/state/sfnode");
  }

  /**
   * Reads the sound entries of all holders, past and present, the newest first and only when asked
   * for. Any of them may be stale, or a copy from another host.
   */
  Stream<Json> entries() {
    return folder == null
        ? Stream.empty()
        : JournalSlot.newestFirst(folder, name -> name.endsWith(JournalSlot.ENTRY)).stream()
            .map(file -> decode(JournalSlot.read(file)))
            .filter(Objects::nonNull);
  }

  /** Never waits. A later entry may replace this one before it is stored. */
  void post(Json entry, Purpose purpose) {
    String body = entry + "\n";
    if (slot != null && pending.getAndSet(() -> store(body, purpose)) == null) {
      try {
        writer.execute(this::storePending);
      } catch (RejectedExecutionException expected) {
        // The journal is closed.
      }
    }
  }

  /** Waits up to 1 s until what was posted is stored. */
  void flush() {
    await(this::storePending);
  }

  /**
   * Drops what was posted, and turns what is stored into evidence. It waits up to 1 s, and returns
   * true if nothing can be handed over.
   */
  boolean withdraw() {
    pending.set(null);
    return await(
        () -> {
          slot.unseal();
          return true;
        });
  }

  /** Frees the place. The holder must have stopped using all that its entry hands over. */
  void close() {
    await(
        () -> {
          storePending();
          slot.release();
          return true;
        });
    writer.shutdown();
  }

  private boolean await(Callable<Boolean> work) {
    try {
      return slot == null || writer.submit(work).get(PATIENCE, MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    } catch (ExecutionException | TimeoutException | RejectedExecutionException e) {
      return false;
    }
  }

  private boolean storePending() {
    Runnable write = pending.getAndSet(null);
    if (write != null) {
      write.run();
    }
    return true;
  }

  private void store(String body, Purpose purpose) {
    try {
      slot.replace(header(body) + "\n" + body, purpose == Purpose.HAND_OVER);
    } catch (IOException e) {
      warnOnce(e);
    }
  }

  private Json header(String body) {
    CRC32 sum = new CRC32();
    sum.update(body.getBytes(UTF_8));
    return new Json()
        .put("format", 1)
        .put("kind", subject.string("kind"))
        .put("store", subject.string("store"))
        .put("cluster", subject.string("cluster"))
        .put("crc32", sum.getValue());
  }

  /** Returns null for a file that is damaged, or about something else. */
  private Json decode(String content) {
    int split = content.indexOf('\n') + 1;
    try {
      Json head = Json.parse(content.substring(0, split));
      String body = content.substring(split);
      Json wanted = header(body);
      boolean sound =
          Stream.of("format", "crc32").allMatch(n -> head.number(n, -1) == wanted.number(n, 0))
              && Stream.of("kind", "store", "cluster")
                  .allMatch(n -> head.string(n).equals(wanted.string(n)));
      return sound ? Json.parse(body) : null;
    } catch (IllegalArgumentException damaged) {
      return null;
    }
  }

  private void warnOnce(Exception cause) {
    if (WARNED.add(folder.getParent())) {
      log.warn(
          "cannot write the journal, so a restart will remember nothing; give a state directory"
              + " that can be written: "
              + cause);
    }
  }
}
