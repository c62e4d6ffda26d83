package io.github.sfnode.sfnode.internal;

import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The grammar of JSON, for sfnode's own jars. It is strict, since damaged text must never pass for
 * good. Bad text is an IllegalArgumentException.
 */
public final class JsonScanner {
  private static final int MAX_DEPTH = 32;
  private static final Pattern SCALAR =
      Pattern.compile("true|false|null|-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d+)?");
  private static final Pattern ESCAPE = Pattern.compile("\\\\([\"\\\\/bfnrt]|u\\p{XDigit}{4})");

  private final String text;
  private int position;

  public JsonScanner(String text) {
    this.text = text;
  }

  /** Reads the whole text as an object. The visitor gets each name, and must read its value. */
  public void document(Consumer<String> visit) {
    object(visit);
    skipSpace();
    require(position == text.length());
  }

  /** Reads an array, and returns its length. The visitor must read one element each time. */
  public int array(Runnable visit) {
    require(skip('['));
    int length = 0;
    for (; !skip(']'); length++) {
      require(length == 0 || skip(','));
      visit.run();
    }
    return length;
  }

  /** Reads a string, and returns what it stands for. */
  public String string() {
    require(skip('"'));
    String plain = plain();
    if (skipQuote()) {
      return plain;
    }
    StringBuilder value = new StringBuilder(plain);
    do {
      String escape = take(ESCAPE);
      int known = "\"\\/bfnrt".indexOf(escape.charAt(1));
      value.append(
          known < 0
              ? (char) Integer.parseInt(escape.substring(2), 16)
              : "\"\\/\b\f\n\r\t".charAt(known));
      value.append(plain());
    } while (!skipQuote());
    return value.toString();
  }

  /** Reads any value, and returns its JSON text. */
  public String value() {
    return value(0);
  }

  private String value(int depth) {
    require(depth < MAX_DEPTH);
    skipSpace();
    int start = position;
    if (isAt('{')) {
      object(name -> value(depth + 1));
    } else if (isAt('[')) {
      array(() -> value(depth + 1));
    } else if (isAt('"')) {
      string();
    } else {
      take(SCALAR);
    }
    return text.substring(start, position);
  }

  private void object(Consumer<String> visit) {
    require(skip('{'));
    for (boolean first = true; !skip('}'); first = false) {
      require(first || skip(','));
      String name = string();
      require(skip(':'));
      visit.accept(name);
    }
  }

  /** Reads the characters of a string that stand for themselves. */
  private String plain() {
    int start = position;
    while (position < text.length() && text.charAt(position) >= ' ' && !isAt('"') && !isAt('\\')) {
      position++;
    }
    return text.substring(start, position);
  }

  private boolean skipQuote() {
    return isAt('"') && skip('"');
  }

  private boolean skip(char wanted) {
    skipSpace();
    boolean found = isAt(wanted);
    position += found ? 1 : 0;
    return found;
  }

  private void skipSpace() {
    while (isAt(' ') || isAt('\n') || isAt('\r') || isAt('\t')) {
      position++;
    }
  }

  private boolean isAt(char wanted) {
    return position < text.length() && text.charAt(position) == wanted;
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
