package io.github.sfnode.sfnode;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.UnsupportedEncodingException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** Checks what users pass in. Messages never repeat text that could hold a secret. */
final class Inputs {
  static final int MAX_NAME_LENGTH = 128;
  private static final int MAX_RESERVE = 100_000_000;

  private Inputs() {}

  static List<URI> daemons(String... urls) {
    Set<URI> daemons = new LinkedHashSet<>();
    int position = 0;
    for (String list : urls) {
      for (String url : Objects.requireNonNull(list, "url").split(",", -1)) {
        if (!strip(url).isEmpty()) {
          daemons.add(daemon(++position, strip(url)));
        }
      }
    }
    if (daemons.isEmpty()) {
      throw new IllegalArgumentException("no daemon URL is given; want one like http://ids-1:8080");
    }
    return Collections.unmodifiableList(new ArrayList<>(daemons));
  }

  private static URI daemon(int position, String url) {
    URI uri;
    try {
      uri = new URI(url.replaceFirst("/+$", ""));
    } catch (URISyntaxException e) {
      throw badUrl(position, "is malformed (" + e.getReason() + ")");
    }
    if (!"http".equalsIgnoreCase(uri.getScheme()) && !"https".equalsIgnoreCase(uri.getScheme())) {
      throw badUrl(position, "starts with neither http:// nor https://");
    }
    if (uri.getHost() == null || uri.getPort() == 0 || uri.getPort() > 65535) {
      throw badUrl(position, "has no valid host and port (Java allows no _ in a host name)");
    }
    if (uri.getRawUserInfo() != null || uri.getRawQuery() != null || uri.getRawFragment() != null) {
      throw badUrl(position, "has a user, query or fragment (a token goes to Builder.token)");
    }
    return uri;
  }

  private static IllegalArgumentException badUrl(int position, String problem) {
    return new IllegalArgumentException(
        "daemon URL " + position + " " + problem + "; want one like http://ids-1:8080");
  }

  static Duration duration(String setting, Duration value) {
    Objects.requireNonNull(value, setting);
    if (value.compareTo(Duration.ofMillis(1)) < 0 || value.compareTo(Duration.ofHours(1)) > 0) {
      throw new IllegalArgumentException(setting + " is " + value + "; want 1 ms to 1 hour");
    }
    return value;
  }

  static String headerValue(String setting, String value, int maxLength) {
    String text = strip(Objects.requireNonNull(value, setting).replaceFirst("^\uFEFF", ""));
    if (text.length() > maxLength || !text.matches("[ -~]+")) {
      throw new IllegalArgumentException(
          setting + " must be 1 to " + maxLength + " printable ASCII characters");
    }
    return text;
  }

  static int reserve(int ids) {
    if (ids < 0 || ids > MAX_RESERVE) {
      throw new IllegalArgumentException(
          "segmentReserve is " + ids + "; want 0 to " + MAX_RESERVE + " IDs");
    }
    return ids;
  }

  static void checkName(String name) {
    // Encoding would turn half a surrogate pair into "?", which names another counter.
    if (!UTF_8.newEncoder().canEncode(Objects.requireNonNull(name, "name"))) {
      throw new IllegalArgumentException("the name is not valid Unicode");
    }
    int length = name.codePointCount(0, name.length());
    if (length == 0 || length > MAX_NAME_LENGTH) {
      throw new IllegalArgumentException(
          "the name has " + length + " characters; want 1 to " + MAX_NAME_LENGTH);
    }
  }

  /** Escapes dots too, or a server would resolve the names "." and "..". */
  static String pathSegment(String name) {
    checkName(name);
    try {
      return URLEncoder.encode(name, "UTF-8").replace("+", "%20").replace(".", "%2E");
    } catch (UnsupportedEncodingException e) {
      throw new IllegalStateException("every JVM has UTF-8", e);
    }
  }

  /** Drops white space around the text. Unlike trim, it knows the spaces beyond ASCII. */
  static String strip(String text) {
    return text.replaceAll("\\A\\p{javaWhitespace}+|\\p{javaWhitespace}+\\z", "");
  }
}
