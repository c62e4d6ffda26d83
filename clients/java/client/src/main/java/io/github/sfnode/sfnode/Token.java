package io.github.sfnode.sfnode;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;

/** The bearer token that a client sends now: a value that it was given, or the first in a file. */
final class Token {
  private static final int MAX_LENGTH = 4096;
  private static final int MAX_FILE_BYTES = 1 << 20;
  private static final long READ_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);

  private String value;
  private Path file;
  private long readAt = System.nanoTime();
  private String fileProblem;

  /** Both may be null. A file comes first, and must be good. */
  Token(String value, Path file) {
    this.value = file == null ? value : read(file, null);
    this.file = file;
  }

  static String checked(String token) {
    return Inputs.headerValue("token", token, MAX_LENGTH);
  }

  /** Returns null for no token. It may read the file, so it is not for a caller's thread. */
  synchronized String current() {
    if (file != null && System.nanoTime() - readAt >= READ_INTERVAL_NANOS) {
      try {
        value = read(file, value);
        fileProblem = null;
      } catch (IllegalArgumentException e) {
        fileProblem = e.getMessage();
      }
      // A request that is given up is interrupted, and that says nothing of the file.
      if (!Thread.currentThread().isInterrupted()) {
        readAt = System.nanoTime();
      }
    }
    return value;
  }

  synchronized void set(String token) {
    value = checked(token);
    file = null;
    fileProblem = null;
  }

  /** Says why the token may be out of date, or returns null. */
  synchronized String fileProblem() {
    return fileProblem;
  }

  /** Its errors never quote the file, nor the path, which may be a token in the wrong setting. */
  private static String read(Path file, String inUse) {
    byte[] bytes;
    try {
      if (!Files.isRegularFile(file) || Files.size(file) > MAX_FILE_BYTES) {
        throw new IllegalArgumentException(
            "the token file is missing, or is not a regular file of up to 1 MiB");
      }
      bytes = Files.readAllBytes(file);
    } catch (IOException e) {
      throw new IllegalArgumentException(
          "the token file cannot be read: " + e.getClass().getSimpleName());
    }
    boolean hasUtf16Mark = bytes.length > 0 && (bytes[0] & 0xFE) == 0xFE;
    return first(new String(bytes, hasUtf16Mark ? UTF_16 : UTF_8), inUse);
  }

  /** Follows the rules of the daemon's token file, so that both can read the same one. */
  static String first(String text, String inUse) {
    String[] lines = Inputs.strip(text.replace("\uFEFF", "")).split("[\r\n]+");
    String whole = lines.length == 1 ? lines[0] : "";
    if (!whole.isEmpty() && (inUse == null || !whole.startsWith("#") || whole.equals(inUse))) {
      return checked(whole);
    }
    for (String spaced : lines) {
      String line = Inputs.strip(spaced);
      if (line.startsWith("\\")) {
        return checked(line.substring(1));
      }
      if (!line.isEmpty() && !line.startsWith("#")) {
        if (line.contains(" ")) {
          throw new IllegalArgumentException(
              "the token file's first token holds a space; start a comment's line with #");
        }
        return checked(line);
      }
    }
    throw new IllegalArgumentException("the token file holds no token");
  }
}
