package io.github.sfnode.sfnode.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MICROSECONDS;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.attribute.FileTime;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What Linux can tell of where a journal's files came from, and the clock of its boot. */
final class Origin {
  /** In a seal, says that its holder has closed. */
  static final String NO_PROCESS = "0 0";

  /** The step of the boot's clock. */
  private static final long TICK = 10;

  private static final String UPTIME = "/proc/uptime";
  private static final Pattern SECONDS = Pattern.compile("(\\d{1,12})\\.(\\d\\d) ");
  private static final Pattern SEAL = Pattern.compile("(\\w+) (\\d{1,18}) (\\d+) (\\d+)\n");

  /**
   * On these, a lock excludes every process that can reach the file. ZFS and Btrfs are left out: a
   * snapshot of theirs can pass for the original.
   */
  private static final List<String> LOCAL =
      Arrays.asList("ext2", "ext3", "ext4", "xfs", "f2fs", "tmpfs");

  /** Whether ctime has no fractions of a second. */
  private static final boolean COARSE =
      "1.8".equals(System.getProperty("java.specification.version"));

  /** Names this boot, its clock and the lock's file. It is null if the system cannot tell. */
  private final String name;

  Origin(Path lock) {
    String known = null;
    try {
      if (Files.exists(Paths.get(UPTIME))
          && Files.getFileStore(Paths.get(UPTIME)).type().equals("proc")
          && LOCAL.contains(Files.getFileStore(lock.toRealPath().getParent()).type())) {
        Path offsets = Paths.get("/proc/self/timens_offsets");
        String boot =
            text(Paths.get("/proc/sys/kernel/random/boot_id"))
                + (Files.notExists(offsets) ? "" : text(offsets));
        Map<String, Object> file = Files.readAttributes(lock, "unix:dev,ino", NOFOLLOW_LINKS);
        known =
            boot.trim().replaceAll("\\s+", " ")
                + (" " + unsigned(file.get("dev")) + " " + unsigned(file.get("ino")));
      }
    } catch (IOException expected) {
      // So nothing is handed over.
    }
    name = known;
  }

  /** Returns what no copy and no other boot shares with these files, or null. */
  String fingerprint(Path entry, String content) {
    if (name == null) {
      return null;
    }
    try {
      Map<String, Object> file =
          Files.readAttributes(entry, "unix:ino,lastModifiedTime,ctime", NOFOLLOW_LINKS);
      String facts = unsigned(file.get("ino")) + " " + micros(file.get("lastModifiedTime"));
      return sha256(name + " " + facts + "\n" + content) + " " + micros(file.get("ctime"));
    } catch (IOException e) {
      return null;
    }
  }

  /**
   * Whether a seal is for files with this fingerprint, and its holder is gone. The lock alone does
   * not show that: an application that reads the lock's file drops it.
   */
  static boolean vouches(String seal, String fingerprint) {
    Matcher sealed = SEAL.matcher(seal);
    if (fingerprint == null || !sealed.matches()) {
      return false;
    }
    String[] actual = fingerprint.split(" ");
    long sealedAt = Long.parseLong(sealed.group(2));
    long changedAt = Long.parseLong(actual[1]);
    long step = COARSE || sealedAt % 1_000_000 == 0 ? 1_000_000 : 1;
    return sealed.group(1).equals(actual[0])
        && sealedAt / step == changedAt / step
        && (sealed.group(3).equals("0")
            || !process(sealed.group(3)).equals(sealed.group(3) + " " + sealed.group(4)));
  }

  /** Returns this process's ID and start time. */
  static String process() {
    return process("self");
  }

  private static String process(String id) {
    String stat = procFile("/proc/" + id + "/stat");
    String[] fields = stat.substring(stat.lastIndexOf(')') + 1).trim().split(" ");
    return fields.length < 20 || fields[0].equals("Z")
        ? NO_PROCESS
        : stat.substring(0, stat.indexOf(' ')) + " " + fields[19];
  }

  /** Reads the boot's clock in milliseconds, or 0. Read it before the clock that it is to date. */
  static long now() {
    Matcher uptime = SECONDS.matcher(procFile(UPTIME));
    return uptime.lookingAt() ? Long.parseLong(uptime.group(1) + uptime.group(2)) * TICK : 0;
  }

  /** Is never less than the time that has passed, and up to 20 ms more. */
  static long since(long then) {
    long now = now();
    return then <= 0 || now < then ? DAYS.toMillis(3650) : now - then + TICK;
  }

  static String sha256(String text) {
    try {
      byte[] digest = MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
      return String.format("%064x", new BigInteger(1, digest));
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every JVM has SHA-256", e);
    }
  }

  private static String procFile(String path) {
    try {
      return text(Paths.get(path));
    } catch (IOException e) {
      return "";
    }
  }

  /** Takes one read, since /proc/sys ends a file after the first. No interrupt disturbs it. */
  private static String text(Path file) throws IOException {
    try (InputStream in = new FileInputStream(file.toFile())) {
      byte[] buffer = new byte[2048];
      return new String(buffer, 0, Math.max(0, in.read(buffer)), UTF_8);
    }
  }

  private static String unsigned(Object number) {
    return Long.toUnsignedString((Long) number);
  }

  private static long micros(Object time) {
    return ((FileTime) time).to(MICROSECONDS);
  }
}
