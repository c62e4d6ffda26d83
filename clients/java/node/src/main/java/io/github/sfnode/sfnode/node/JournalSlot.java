package io.github.sfnode.sfnode.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * One place in a journal's folder: the entry's file, and the lock's. The lock's file holds the
 * seal, which is empty unless the entry is handed over.
 */
final class JournalSlot {
  static final String ENTRY = ".jsonl";
  private static final String LOCK = ".lock";
  private static final int MAX_SLOTS = 4096;

  /** Beyond it, the subject that was written longest ago is removed. */
  private static final int MAX_SUBJECTS = 256;

  /**
   * Closing any descriptor of a file drops the whole process's lock on it. So a lock that this JVM
   * has must not be opened again, by any class loader. Only system properties are common to them.
   */
  private static final String HELD = "sfnode.journal.held.";

  /** The entry's file as the last holder left it. */
  final String found;

  final boolean inherited;

  private final String stem;
  private final String property;
  private final RandomAccessFile lock;
  private final Origin origin;

  /** Null unless the entry is handed over. */
  private String fingerprint;

  private JournalSlot(String stem, String property, RandomAccessFile lock) throws IOException {
    this.stem = stem;
    this.property = property;
    this.lock = lock;
    origin = new Origin(file(LOCK));
    found = read(file(ENTRY));
    byte[] seal = new byte[(int) Math.min(lock.length(), 256)];
    lock.readFully(seal);
    inherited = Origin.vouches(new String(seal, UTF_8), origin.fingerprint(file(ENTRY), found));
    unseal();
  }

  /** Prefers the place with the newest hand-over. */
  static JournalSlot take(Path folder) throws IOException {
    if (!Files.exists(folder)) {
      // A user may have other things in a folder called "journal".
      newestFirst(folder.getParent(), name -> name.matches("[a-z]+-[0-9a-f]{16}")).stream()
          .skip(MAX_SUBJECTS - 1)
          .forEach(JournalSlot::remove);
      if (folder.getFileSystem().supportedFileAttributeViews().contains("posix")) {
        Files.createDirectories(
            folder,
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      }
      Files.createDirectories(folder);
    }
    // The key is the same under every name of the folder.
    Object key = Files.readAttributes(folder, "fileKey").get("fileKey");
    String prefix = HELD + (key == null ? folder.toRealPath() : key) + ".";
    List<String> names = new ArrayList<>();
    for (Path lock : newestFirst(folder, name -> name.endsWith(LOCK) && !isHeld(prefix + name))) {
      if (lock.toFile().length() > 0) {
        names.add(lock.toFile().getName().replace(LOCK, ""));
      }
    }
    IntStream.range(0, MAX_SLOTS).forEach(number -> names.add(Integer.toString(number)));
    for (String name : names) {
      JournalSlot slot = tryLock(folder + File.separator + name, prefix + name + LOCK);
      if (slot != null) {
        return slot;
      }
    }
    throw new IOException("all " + MAX_SLOTS + " places in " + folder + " are taken");
  }

  private static boolean isHeld(String property) {
    return System.getProperty(property) != null;
  }

  /** Returns null if another holder has the place. */
  private static JournalSlot tryLock(String stem, String property) throws IOException {
    if (System.getProperties().putIfAbsent(property, "true") != null) {
      return null;
    }
    File file = new File(stem + LOCK);
    RandomAccessFile lock = null;
    JournalSlot slot = null;
    try {
      lock = Files.isSymbolicLink(file.toPath()) ? null : new RandomAccessFile(file, "rw");
      if (lock != null && lock.getChannel().tryLock() != null) {
        slot = new JournalSlot(stem, property, lock);
      }
    } catch (OverlappingFileLockException expected) {
      // The system properties were replaced. The seal still names this process.
    } catch (FileNotFoundException e) {
      // A lock of another user is passed over, unless the whole folder is closed to us.
      if (!Files.exists(file.toPath(), LinkOption.NOFOLLOW_LINKS)
          || !Files.isWritable(file.toPath().getParent())) {
        throw e;
      }
    } finally {
      if (slot == null) {
        if (lock != null) {
          lock.close();
        }
        System.clearProperty(property);
      }
    }
    return slot;
  }

  /** What cannot be listed is not there. */
  static List<Path> newestFirst(Path folder, Predicate<String> wanted) {
    Map<Path, Long> written = new HashMap<>();
    File[] files = folder.toFile().listFiles((parent, name) -> wanted.test(name));
    for (File file : files == null ? new File[0] : files) {
      try {
        written.put(file.toPath(), Files.getLastModifiedTime(file.toPath()).toMillis());
      } catch (IOException expected) {
        // It has just gone.
      }
    }
    List<Path> sorted = new ArrayList<>(written.keySet());
    sorted.sort(Comparator.<Path, Long>comparing(written::get).reversed());
    return sorted;
  }

  private static void remove(Path subject) {
    if (Files.isDirectory(subject, LinkOption.NOFOLLOW_LINKS)) {
      newestFirst(subject, name -> true).forEach(file -> file.toFile().delete());
      subject.toFile().delete();
    }
  }

  /** Returns no text if the file cannot be read. */
  static String read(Path file) {
    try {
      return Files.size(file) > Journal.MAX_SIZE ? "" : new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      return "";
    }
  }

  /** Leaves the old entry or the new one, wherever the process or the power stops. */
  void replace(String content, boolean handOver) throws IOException {
    byte[] bytes = content.getBytes(UTF_8);
    try {
      if (bytes.length > Journal.MAX_SIZE) {
        throw new IOException("an entry is above the limit of " + Journal.MAX_SIZE + " bytes");
      }
      try (FileOutputStream next = new FileOutputStream(file(".new").toFile())) {
        next.write(bytes);
        next.getFD().sync();
      }
    } finally {
      unseal();
    }
    Files.move(file(".new"), file(ENTRY), ATOMIC_MOVE);
    fingerprint = handOver ? origin.fingerprint(file(ENTRY), content) : null;
    seal(Origin.process());
    try (FileChannel folder = FileChannel.open(file(ENTRY).getParent())) {
      folder.force(true);
    } catch (IOException expected) {
      // Not every system can sync a folder.
    }
  }

  private void seal(String process) throws IOException {
    if (fingerprint != null) {
      lock.setLength(0);
      lock.write((fingerprint + " " + process + "\n").getBytes(UTF_8));
    }
  }

  /** Also changes the entry's time, or else a backup of the lock's file would seal it again. */
  void unseal() throws IOException {
    fingerprint = null;
    lock.setLength(0);
    try {
      long written = Files.getLastModifiedTime(file(ENTRY)).toMillis();
      Files.setLastModifiedTime(file(ENTRY), FileTime.fromMillis(written + 1));
    } catch (IOException expected) {
      // There is no entry, or it is another user's.
    }
  }

  void release() throws IOException {
    try {
      seal(Origin.NO_PROCESS);
    } finally {
      lock.close();
      System.clearProperty(property);
    }
  }

  private Path file(String suffix) {
    return new File(stem + suffix).toPath();
  }
}
