package io.github.sfnode.sfnode.node;

import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The grammar of JSON. It is strict, since a damaged record must never pass for a good one. */
final class JsonScanner {
  private static final int MAX_DEPTH = 32;
  private static final Pattern SPACE = Pattern.compile("[ \t\r\n]*");
  private static final Pattern SCALAR =
      Pattern.compile("true|false|null|-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d+)?");
  private static final Pattern PLAIN = Pattern.compile("[^\"\\\\\\x00-\\x1f]*");
  private static final Pattern ESCAPE = Pattern.compile("\\\\([\"\\\\/bfnrt]|u\\p{XDigit}{4})");

  private final String text;
  private int position;

  JsonScanner(String text) {
    this.text = text;
  }

  /** Reads one object, and passes on each name with the text of its value. */
  void document(BiConsumer<String, String> visit) {
    require(skip('{'));
    members(visit, 0);
    take(SPACE);
    require(position == text.length());
  }

  /** Reads one array, and passes on the text of each element. */
  void array(Consumer<String> visit) {
    require(skip('['));
    elements(visit, 0);
  }

  String string() {
    require(skip('"'));
    StringBuilder value = new StringBuilder(take(PLAIN));
    while (!text.startsWith("\"", position)) {
      String escape = take(ESCAPE);
      int known = "\"\\/bfnrt".indexOf(escape.charAt(1));
      value.append(
          known < 0
              ? (char) Integer.parseInt(escape.substring(2), 16)
              : "\"\\/\b\f\n\r\t".charAt(known));
      value.append(take(PLAIN));
    }
    position++;
    return value.toString();
  }

  private void members(BiConsumer<String, String> visit, int depth) {
    for (boolean first = true; !skip('}'); first = false) {
      require(first || skip(','));
      String name = string();
      require(skip(':'));
      visit.accept(name, value(depth));
    }
  }

  private void elements(Consumer<String> visit, int depth) {
    for (boolean first = true; !skip(']'); first = false) {
      require(first || skip(','));
      visit.accept(value(depth));
    }
  }

  private String value(int depth) {
    require(depth < MAX_DEPTH);
    take(SPACE);
    int start = position;
    if (skip('{')) {
      members((name, value) -> {}, depth + 1);
    } else if (skip('[')) {
      elements(element -> {}, depth + 1);
    } else if (text.startsWith("\"", position)) {
      string();
    } else {
      take(SCALAR);
    }
    return text.substring(start, position);
  }

  private boolean skip(char wanted) {
    take(SPACE);
    boolean found = position < text.length() && text.charAt(position) == wanted;
    position += found ? 1 : 0;
    return found;
  }

  private String take(Pattern pattern) {
    Matcher match = pattern.matcher(text).region(position, text.length());
    require(match.lookingAt());
    position = match.end();
    return match.group();
  }

  private void require(boolean holds) {
    if (!holds) {
      throw new IllegalArgumentException("it is not a JSON object, at character " + position);
    }
  }
}
